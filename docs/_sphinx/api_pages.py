"""Give each name of docs/api.md a page, made from its docstring, and link the name to it."""

import inspect
import pkgutil
import re
from pathlib import Path

from contents import toctree
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

import cfgraph

_LIST = Path(__file__).parents[1] / "api.md"
#: The pages are written to this folder, beside the list. Git ignores it.
_FOLDER = "generated"

#: The classes that are so large that each member has a page. Others show theirs on their own page.
_LARGE = ("Hierarchy", "Field")

#: The classes that users receive and never import, and where they are defined.
_RESULTS = {
    "Verdict": "cfgraph.fields._provenance.Verdict",
    "Estimate": "cfgraph._base.estimates.Estimate",
    "GromovHausdorff": "cfgraph.metrics.gromov_hausdorff._interval.GromovHausdorff",
    "TreeDistances": "cfgraph.metrics.gromov_hausdorff._all_pairs.TreeDistances",
    "Cell": "cfgraph.cells.Cell",
}

#: A name as the pages write it: ``cg.fit``, ``Field.tail`` or ``Verdict``, perhaps with arguments.
_NAME = rf"(?:cg\.|(?=(?:{'|'.join([*_LARGE, *_RESULTS])})\b))([\w.]+)(?:\([^`]*\))?"

_NO_LINKS_IN = (nodes.reference, nodes.title, addnodes.pending_xref)


def _listed() -> list[str]:
    """The names in the first column of the list's tables, in their order."""
    cells = re.findall(r"^\|[^|]*", _LIST.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return re.findall(f"`{_NAME}`", "".join(cells))


def _is_class(name: str) -> bool:
    return name.rpartition(".")[2][0].isupper()


def _path(name: str) -> str:
    first, dot, rest = name.partition(".")
    return _RESULTS.get(first, f"cfgraph.{first}") + dot + rest


def _owner(name: str) -> str | None:
    """The large class of which ``name`` is a member, if it is."""
    owner = name.rpartition(".")[0]
    return owner if owner in _LARGE else None


def _page(name: str, members: list[str]) -> str:
    """The reStructuredText of one name's page."""
    value = pkgutil.resolve_name(_path(name))
    module, target = ("cfgraph", name) if _owner(name) else _path(name).rsplit(".", 1)
    title = name if _owner(name) or name in _RESULTS else f"cg.{name}"
    lines = [title, "=" * len(title), "", f".. currentmodule:: {module}", ""]
    if not inspect.isclass(value):
        kind = "property" if isinstance(value, property) else "attribute"
        if callable(value):
            kind = "method" if _owner(name) else "function"
        lines += [f".. auto{kind}:: {target}"]
    elif issubclass(value, BaseException):
        lines += [f".. autoexception:: {target}", "   :show-inheritance:"]
    elif members:
        lines += [f".. autoclass:: {target}", "", "   .. rubric:: Members", ""]
        lines += ["   .. autosummary::", "      :signatures: none", ""]
        lines += [*(f"      ~{member}" for member in members), ""]
        lines += [".. toctree::", "   :hidden:", "", *(f"   {_file(m)}" for m in members)]
    elif name in _RESULTS and name != "Cell":  # Their docstrings list all that is public.
        lines += [f".. autoclass:: {target}()"]
    elif issubclass(value, tuple):  # A named tuple's members would only repeat its parameters.
        lines += [f".. autoclass:: {target}"]
    else:
        # scikit-learn adds these two to an estimator, with docstrings that link into its own site.
        inherited = "set_predict_request, set_score_request"
        lines += [f".. autoclass:: {target}", "   :members:", f"   :exclude-members: {inherited}"]
    return "\n".join([*lines, ""])


def _file(name: str) -> str:
    """A page's name, which differs from the others by more than case, as some systems need."""
    return f"{name}-class" if _is_class(name) else name


def pages() -> dict[str, str]:
    """The text of each listed name's page, by that name."""
    names = _listed()
    return {name: _page(name, sorted(n for n in names if _owner(n) == name)) for name in names}


def _write_pages(app: Sphinx) -> None:
    folder = _LIST.parent / _FOLDER
    folder.mkdir(exist_ok=True)
    wanted = {folder / f"{_file(name)}.rst": text for name, text in pages().items()}
    for path in set(folder.iterdir()) - set(wanted):
        path.unlink()
    for path, text in wanted.items():
        # A page that is left alone is not built again.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")


def _sidebar_order(name: str) -> tuple[bool, bool, str]:
    """Alphabetical, with the names in modules after the others, and then the returned objects."""
    return name in _RESULTS, "." in name, name.lower()


def _add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "docs/api":
        names = sorted((name for name in _listed() if not _owner(name)), key=_sidebar_order)
        source[0] += toctree(f"{_FOLDER}/{_file(name)}" for name in names)


def _link(name: str, content: nodes.Node) -> addnodes.pending_xref:
    return addnodes.pending_xref("", content, refdomain="py", reftype="obj", reftarget=_path(name))


def _link_names(app: Sphinx, doctree: nodes.document) -> None:
    """Make a link of each name that is set as code. One with no page then gives a warning."""
    for code in list(doctree.findall(nodes.literal)):
        match = re.fullmatch(_NAME, code.astext())
        is_taken = any(isinstance(n, _NO_LINKS_IN) for n in (code.parent, code.parent.parent))
        if match and not is_taken and not inspect.ismodule(getattr(cfgraph, match[1], None)):
            code.replace_self(_link(match[1], code.deepcopy()))


def _link_types(app: Sphinx, doctree: nodes.document) -> None:
    """Make links of our classes, where a docstring says what is taken, returned or raised."""
    classes = {name.rpartition(".")[2]: name for name in _listed() if _is_class(name)}
    for term in [*doctree.findall(nodes.term), *doctree.findall(nodes.classifier)]:
        for text in [child for child in term.children if isinstance(child, nodes.Text)]:
            words = [nodes.Text(word) for word in re.split(r"([\w.]+)", text.astext()) if word]
            term.replace(text, [_link(classes[w], w) if w in classes else w for w in words])


def _resolve_from_top(
    app: Sphinx, env: BuildEnvironment, link: addnodes.pending_xref, content: nodes.Element
) -> nodes.reference | None:
    """Let a docstring in any package write ``Field`` for ``cfgraph.Field``."""
    if link.get("refdomain") != "py":
        return None
    target = _path(link["reftarget"])
    return env.domains["py"].resolve_xref(
        env, link["refdoc"], app.builder, link["reftype"], target, link, content
    )


def setup(app: Sphinx) -> dict[str, bool]:
    app.setup_extension("sphinx.ext.autosummary")
    app.connect("builder-inited", _write_pages)
    app.connect("source-read", _add_navigation)
    app.connect("doctree-read", _link_names)
    app.connect("doctree-read", _link_types)
    app.connect("missing-reference", _resolve_from_top)
    return {"parallel_read_safe": True}
