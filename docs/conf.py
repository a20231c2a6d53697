"""Sphinx's settings. ``make docs`` builds the site from the repository's top folder.

That keeps the links between docs/ and tutorials/ the same on the site as in the repository.
"""

import sys
from pathlib import Path

import cfgraph

sys.path.insert(0, str(Path(__file__).parent / "_sphinx"))

project, release = "cfgraph", cfgraph.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "numpydoc", "api_pages", "contents", "mathml"]

root_doc = "docs/index"
include_patterns = ["docs/**", "tutorials/*"]
exclude_patterns = [".*", "**/.*", "docs/_*"]
nitpicky = True
# Names that belong to other sites, whose indexes we do not fetch.
nitpick_ignore_regex = [("py:class", r"(decimal|networkx)\..*|Exception|\w+Error|UserWarning")]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
smartquotes = False  # A quoted word is usually a string to type.
highlight_options = {"pycon": {"stripnl": True}}  # Drops the blank line that ends a doctest.
nb_execution_mode = "off"  # The notebooks are committed with their outputs, and the tests run them.

add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # The docstrings give the types in words.
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "pydata_sphinx_theme"
html_title = f"cfgraph {release}"
html_theme_options = {"footer_start": [], "footer_end": []}
html_context = {"default_mode": "auto"}
html_sidebars = {root_doc: []}
html_static_path, html_css_files = ["_sphinx/static"], ["manual.css"]
html_extra_path = ["_sphinx/index.html"]
html_copy_source = html_use_index = html_domain_indices = False
html_show_search_summary = False  # Summaries need a web server, and the site opens from disk.
html_math_renderer = "mathml"
