"""Write formulas as MathML, which a browser shows with no script or font from the network."""

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator


def _visit(writer: HTML5Translator, formula: nodes.math | nodes.math_block) -> None:
    display = "block" if isinstance(formula, nodes.math_block) else "inline"
    writer.body.append(convert(formula.astext(), display=display))
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_html_math_renderer("mathml", (_visit, None), (_visit, None))
    return {"parallel_read_safe": True}
