"""The short cut for uniform lines, against the XML parser alone."""

import pytest

import cfgraph as cg
from cfgraph.errors import InputError
from cfgraph.io.graphml import _xml_read, _xml_runs
from tests.trees import random_tree


def parsed(path):
    try:
        with path.open("rb") as stream:
            return _xml_read.parse(stream)
    except InputError as error:
        return str(error)


@pytest.mark.parametrize(
    "edits",
    [
        {},
        {'<node id="10">': '<!--\n<node id="10">', '<node id="40">': '-->\n<node id="40">'},
        {
            '<node id="10">': '<data key="note"><![CDATA[\n<node id="10">',
            '<node id="40">': ']]></data>\n<node id="40">',
        },
        {
            '<node id="10">': '<node id="group"><graph>\n<node id="10">',
            '<node id="40">': '</graph></node>\n<node id="40">',
        },
        {'<node id="30">': '<node id="3">'},
        {'<node id="30">': '<node id="a&amp;b">', '<node id="31">': '<node id="é\tb">'},
        {'<node id="30">': '<node id="30"><data key="n1">9</data>'},
        {'<edge id="30"': '<edge directed="false" id="e30"'},
        {'<edge id="50"': '<edge < id="e50"'},
        {'edgedefault="directed"': 'edgedefault="undirected"'},
    ],
)
def test_the_short_cut_changes_nothing(edits, tmp_path, monkeypatch):
    path, runs = tmp_path / "g.graphml", []
    cg.write_graphml(random_tree(0, n=60), path)
    text = path.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    path.write_text(text, "utf-8")

    def recording(block):
        runs.append(_xml_runs.uniform_run(block))
        return runs[-1]

    monkeypatch.setattr(_xml_read, "_BLOCK_BYTES", 700)
    monkeypatch.setattr(_xml_read, "uniform_run", recording)
    quick = parsed(path)
    monkeypatch.setattr(_xml_read, "uniform_run", lambda block: None)
    assert quick == parsed(path)
    assert {run.domain for run in runs if run} == {"node", "edge"}
