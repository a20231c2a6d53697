"""Other tools' dialects, each in a small file written for this test."""

import networkx as nx
import numpy as np
import pytest

import cfgraph as cg
from cfgraph._base import memory
from cfgraph.errors import InputError, TooLargeError
from tests.io.same import assert_same


@pytest.fixture
def read(tmp_path):
    def read(body, prolog="", encoding="utf-8"):
        text = body if "graphml" in body else f"<graphml>{body}</graphml>"
        (tmp_path / "g.graphml").write_text(prolog + text, encoding)
        return cg.read_graphml(tmp_path / "g.graphml")

    return read


def key(name, kind, domain="node", inside=""):
    return f'<key id="{name}" for="{domain}" attr.name="{name}" attr.type="{kind}">{inside}</key>'


def node(name, **data):
    inside = "".join(f'<data key="{k}">{v}</data>' for k, v in data.items())
    return f'<node id="{name}">{inside}</node>'


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx(kind, tmp_path):
    g = kind(name="mine")
    g.add_nodes_from([("a", {"v": 0, "ok": True}), ("b", {"v": 0.5, "text": ""})])
    g.add_edges_from([("a", "b", {"weight": 1.5}), ("a", "b", {"weight": 2.5})])
    nx.write_graphml(g, tmp_path / "g.graphml")
    back = cg.read_graphml(tmp_path / "g.graphml")
    assert (type(back), back.graph, dict(back.nodes)) == (kind, g.graph, dict(g.nodes))
    assert list(back.edges(data="weight")) == list(g.edges(data="weight"))


def test_cytoscape_declares_keys_last_and_for_nodes(read):
    edge = '<edge source="a" target="b"><data key="w">2</data></edge>'
    g = read(f"<graph>{node('a')}{node('b')}{edge}</graph>{key('w', 'double')}")
    assert list(g.edges(data=True)) == [("a", "b", {"w": 2.0})]


def test_text_in_a_numeric_key_and_positions_under_other_names(read):
    keys = "".join(
        f'<key id="{axis}" for="node" attr.name="Position {axis.upper()}" attr.type="int"/>'
        for axis in "xyz"
    )
    nodes = node("b", x=4, y=5, z=6, angle="none") + node("a", x=1, y=2, z=3, angle=" 1.5 ")
    with pytest.warns(cg.CfgraphWarning, match="'angle' is declared as double.*'none'"):
        g = read(
            f'{keys}{key("angle", "double")}<graph>{nodes}<edge source="a" target="b"/></graph>'
        )
    h = cg.Hierarchy.from_networkx(g)
    assert h.centres.tolist() == [[1, 2, 3], [4, 5, 6]]
    assert dict(h.nodes(data="angle")) == {0: 1.5, 1: "none"}


def test_yed_geometry_labels_and_groups(read):
    def shape(x, label):
        return (
            f'<data key="d"><y:ShapeNode><y:Geometry x="{x}" y="2" width="30" height="10"/>'
            f'<y:NodeLabel x="9">{label}<y:LabelModel/></y:NodeLabel></y:ShapeNode></data>'
        )

    inner = f'<graph><node id="a::b">{shape(5, "inner")}</node></graph>'
    g = read(
        '<graphml xmlns:y="urn:y"><key id="d" for="node" yfiles.type="nodegraphics"/><graph>'
        f'<node id="a">{inner}{shape(1, "outer")}</node><edge source="a" target="a::b"/>'
        "</graph></graphml>"
    )
    assert g.nodes["a"] == {"x": 1, "y": 2, "width": 30, "height": 10, "label": "outer"}
    assert (g.nodes["a::b"]["group"], g.nodes["a::b"]["label"]) == ("a", "inner")
    assert cg.Hierarchy.from_networkx(g).centres.tolist() == [[1, 2], [5, 2]]


def test_defaults_blanks_ports_and_undeclared_keys(read):
    keys = key("c", "string", "all", "<default>red</default>") + key("n", "int")
    port = '<node id="b"><port name="p"><data key="c">green</data></port></node>'
    edge = '<edge source="a" target="b" targetport="p"/>'
    g = read(f"{keys}<graph>{node('a', c='blue', n='', other=1)}{port}{edge}</graph>")
    assert dict(g.nodes) == {"a": {"c": "blue", "other": "1"}, "b": {"c": "red"}}
    assert g.edges["a", "b"] == {"c": "red", "targetport": "p"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1", "cp1252"])
def test_encodings(encoding, read):
    prolog = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>'
    assert list(read(f"<graph>{node('é')}</graph>", prolog, encoding)) == ["é"]


@pytest.mark.parametrize("kind", ["id", "liststring", ""])
def test_unknown_types_stay_text(kind, read):
    assert read(f"{key('k', kind)}<graph>{node('a', k=1)}</graph>").nodes["a"] == {"k": "1"}


def test_a_namespace_prefix_and_a_plain_doctype(read):
    text = '<g:graphml xmlns:g="urn:g"><g:graph><g:node id="a"/></g:graph></g:graphml>'
    assert list(read(text, '<!DOCTYPE graphml SYSTEM "graphml.dtd">')) == ["a"]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (node("a") * 2, "same id"),
        ('<edge source="a" target="b"/>', "undeclared nodes"),
        ('<node id="a"><data key="k">1</data><data key="k">2</data></node>', "two values"),
        (
            node("a") + '<edge source="a" target="a"/><edge source="a" target="a" directed="0"/>',
            "only some edges",
        ),
    ],
)
def test_doubtful_files_are_read_with_a_warning(body, message, read):
    with pytest.warns(cg.CfgraphWarning, match=message):
        assert "a" in read(f"<graph>{body}</graph>")


def test_entities_are_refused(read, tmp_path):
    private = tmp_path / "private.txt"
    private.write_text('<!ENTITY e "private">')
    for doctype in [
        '[<!ENTITY d "ha"><!ENTITY e "&d;&d;&d;">]',
        f'[<!ENTITY e SYSTEM "{private.as_uri()}">]',
        f'SYSTEM "{private.as_uri()}"',
    ]:
        with pytest.raises(InputError, match="entities"):
            read(f"<graph>{node('a', k='&e;')}</graph>", f"<!DOCTYPE graphml {doctype}>")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no <graph>"),
        ("<graph/><graph/>", "several graphs"),
        ("<graph><hyperedge/></graph>", "hyperedges"),
        ("<graph><node/></graph>", "<node> on line 1 has no 'id'"),
        ('<graph><edge source="a"/></graph>', "no 'target'"),
        ("<graph><node></graph>", "has no 'id'"),
        ("<gexf>not graphml</gexf>", "root element is <gexf>"),
        ("x,y\ngraphml,2", "not GraphML"),
        ('<?xml version="1.0" encoding="nonsense"?><graphml/>', "save it as UTF-8"),
        ('<?xml version="1.0" encoding="shift_jis"?><graphml/>', "save it as UTF-8"),
    ],
)
def test_refusals(text, message, read):
    with pytest.raises(InputError, match=message):
        read(text)


def test_missing_empty_and_oversized_files(read, tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError):
        cg.read_graphml(tmp_path / "none.graphml")
    (tmp_path / "empty").touch()
    with pytest.raises(InputError, match="is empty"):
        cg.read_graphml(tmp_path / "empty")
    monkeypatch.setattr(memory, "available", lambda: 10**6)
    with pytest.raises(TooLargeError, match=r"cg\.save"):
        read("<graph/>" + " " * 5_000_000)


EDGES = '<edge source="a" target="b"/><edge source="a" target="c"/>'


@pytest.mark.parametrize("spell", [float.hex, repr])
@pytest.mark.parametrize("kind", ["float", "double", "vector_float", "vector_double"])
def test_graph_tool_coordinates(kind, spell, read):
    centres = [[0.0, 0.0], [3.0, 0.1], [-10.0, 0.0]]
    texts = [list(map(spell, centre)) for centre in centres]
    rows = [{"pos": f"{x}, {y}"} if "vector" in kind else {"x": x, "y": y} for x, y in texts]
    keys = "".join(key(name, kind) for name in rows[0])
    nodes = "".join(node(name, **row) for name, row in zip("abc", rows, strict=True))
    g = read(f"{keys}<graph>{nodes}{EDGES}</graph>")
    assert cg.Hierarchy.from_networkx(g).centres.tolist() == centres


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        ("short", "7", 7),
        ("double", "0xcp-2", 3.0),
        ("vector_int", "1, -2", np.array([1, -2])),
        ("vector_boolean", "1, 0", np.array([True, False])),
        ("vector_float", "", np.empty(0)),
        ("vector_float", "inf, 10", np.array([np.inf, 10])),
        ("vector_string", "a, b", "a, b"),
    ],
)
def test_graph_tool_types(kind, text, value, read):
    assert_same(read(f"{key('k', kind)}<graph>{node('a', k=text)}</graph>").nodes["a"]["k"], value)


def test_osmnx_declares_its_numbers_as_text(read):
    nodes = node("a", x="0.0", y="0.0") + node("b", x="3.0", y="4.0") + node("c", x="-1.0", y="0")
    edges = "".join(
        f'<edge source="a" target="{end}" id="0"><data key="length">{length}</data></edge>'
        for end, length in [("b", "7.5"), ("c", "1.0")]
    )
    keys = key("x", "string") + key("y", "string") + key("length", "string", "edge")
    g = read(f"{keys}<graph>{nodes}{edges}</graph>")
    assert g.nodes["b"]["x"] == "3.0"
    assert cg.Hierarchy.from_networkx(g).centres.tolist() == [[0, 0], [3, 4], [-1, 0]]
    assert cg.diameter(g, "length") == 8.5
