"""The interactive page holds the right marks, and works in a browser with no network."""

import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cfgraph as cg
from cfgraph.errors import InputError, MissingDependencyError, MissingFileError
from tests.plot.browser import Browser
from tests.trees import chain, random_tree

pytest.importorskip("bokeh")

MARKUP = '</script><b id="bold">$$x$$</b> &amp; @x "é"'
WIDTH = 'model("plot").x_range.end - model("plot").x_range.start'


@pytest.fixture(scope="module")
def browser():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture(scope="module")
def h():
    table = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=[MARKUP, "north"])
    h = cg.cluster(table, 3, 3)
    nx.set_node_attributes(h, {2: MARKUP}, "<i>$$name$$</i>")
    return h


def test_a_page_can_be_explored(browser, h, tmp_path):
    from selenium.webdriver import Keys

    name = "<i>$$name$$</i>"
    cg.plot.interactive(h, tmp_path / "tree.html", color=name, labels=name)
    browser.open(tmp_path / "tree.html")
    browser.point_at(*h.centres[2])
    assert browser.tooltip() == [
        ("address", "1"),
        ("node", "2"),
        ("level", "1"),
        ("size", str(h.nodes[2]["size"])),
        (name, MARKUP),
        (MARKUP, f"{h.centres[2, 0]:.6g}"),
        ("north", f"{h.centres[2, 1]:.6g}"),
    ]
    assert not browser.read('inside(document).some((e) => e.matches("b#bold, i"))')

    width, start = browser.read(WIDTH), browser.read('model("plot").x_range.start')
    browser.actions().click_and_hold().move_by_offset(30, 0).move_by_offset(
        46, 0
    ).release().perform()
    browser.wait(f'model("plot").x_range.start < {start - 0.05 * width}')
    assert browser.read(WIDTH) == pytest.approx(width)
    left, wheel = browser.read('view("plot").frame.bbox.left'), browser.actions()
    wheel.w3c_actions.wheel_action.scroll(*browser.pixel(0.5, 0.5), delta_y=-550, origin="viewport")
    wheel.perform()
    browser.wait(f"{WIDTH} < {0.9 * width}")
    assert browser.read('view("plot").frame.bbox.left') == left

    handle = browser.read('inside(document).find((e) => e.matches("[role=slider]"))')
    handle.send_keys(Keys.LEFT, Keys.LEFT)
    browser.wait('model("nodes").view.indices.count == 4 && model("edges").view.indices.count == 3')
    assert browser.read('performance.getEntriesByType("resource").length') == 0
    assert not browser.errors()


def test_a_notebook_shows_a_deep_zoom_with_whole_addresses(browser, tmp_path):
    under = (0, 1, 2) * 10
    deep = cg.fields.ifs("sierpinski", nested=True).rollout(32, under=under)
    shown = cg.plot.interactive(deep, size=np.arange(len(deep)))._repr_html_()
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{shown}', encoding="utf-8")
    browser.open(tmp_path / "notebook.html", framed=True)
    browser.point_at(*deep.centres[deep.node((*under, 2, 1))])
    assert browser.tooltip()[0] == ("address", "0.1.2." * 10 + "2.1")
    assert browser.read('view("plot").el.getBoundingClientRect().bottom <= innerHeight')
    assert not browser.errors()


@pytest.mark.parametrize(
    ("limit", "summary"),
    [
        (121, "121 nodes."),
        (50, "50 of 121 nodes. Left out: 71 on level 4. To see"),
        (13, "13 of 121 nodes. Left out: 27 on level 3, and all deeper ones, down to level 4. To"),
        (1, "1 of 121 nodes. Left out: 3 on level 1, and all deeper"),
    ],
)
def test_a_page_says_what_it_leaves_out(limit, summary):
    h = cg.fields.admissible_cfg().rollout(4)
    page = cg.plot.interactive(h, points=np.zeros((100, 2)), max_nodes=limit)
    assert page.summary.startswith(summary)
    assert (f"{limit} of 100 points" in page.summary) == (limit < 100)
    assert page.summary in page.html


@pytest.mark.parametrize(
    "tree",
    [
        random_tree(0, n=1),
        random_tree(0, dim=7).copy(),
        nx.balanced_tree(2, 3, nx.DiGraph),
        chain(3000),
    ],
)
def test_any_tree_makes_a_page_of_modest_size(tree, caplog):
    assert len(cg.plot.interactive(tree, color="red").html) < 3_000_000
    assert not caplog.records


def test_bad_requests_are_refused(h, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="max_nodes must be an integer of at least 1"):
        cg.plot.interactive(h, max_nodes=0)
    with pytest.raises(MissingFileError, match="cannot write"):
        cg.plot.interactive(h, tmp_path / "nowhere" / "tree.html")
    for module in [name for name in sys.modules if name.startswith("cfgraph.plot._web")]:
        monkeypatch.delitem(sys.modules, module)
    monkeypatch.delattr(cg.plot, "_web")
    monkeypatch.setitem(sys.modules, "bokeh", None)
    with pytest.raises(MissingDependencyError, match='"interactive" extra'):
        cg.plot.interactive(h)
