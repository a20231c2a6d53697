"""NEXUS, in the forms that the programs of phylogenetics write."""

import gzip
import random
import warnings

import dendropy
import networkx as nx
import pytest

import cfgraph as cg
from cfgraph.errors import InputError

TAXA = (
    "Begin taxa;\n\tDimensions ntax=3;\n\tTaxlabels\n\t\toak\n\t\t'red elm'\n\t\tfir_2\n;\nEnd;\n"
)
TRANSLATE = "Translate\n\t1 oak,\n\t2 'red elm',\n\t3 fir_2\n;\n"
NAMED = "((oak:1,'red elm':2):0.5,fir_2:4);"
NUMBERED = "((1:1,2:2):0.5,3:4);"

SAME = {
    "BEAST": f"#NEXUS\n\n{TAXA}\nBegin trees;\n{TRANSLATE}tree STATE_0 [&lnP=-5.5,joint=-7] = [&R] "
    "((1:[&rate=1.0]1.0,2:[&rate=0.5]2.0):[&rate=1.0]0.5,3:[&rate=2.0]4.0);\nEnd;\n",
    "BEAST, still running": f"#NEXUS\n{TAXA}Begin trees;\n{TRANSLATE}tree STATE_0 = {NUMBERED}\n",
    "MrBayes": f"#NEXUS\n[ID: 0123]\n{TAXA}begin trees;\n{TRANSLATE}   tree con_50_majrule = [&U] "
    '((1[&prob=1.0e+00,prob(percent)="100",prob+-sd="100+-0"]:1.0e+00[&length_95%HPD={0.5,1.5}],'
    "2:2.0e+00)[&prob=9.0e-01]:5.0e-01,3:4.0e+00);\nend;\n",
    "TreeTime": f'#NEXUS\n{TAXA}Begin Trees;\n Tree tree1=((oak:1[&mutations="A1G,C2T",date=2020.5]'
    ",'red elm':2)NODE_01:0.5,fir_2:4)NODE_00:0.001[&date=2016];;\nEnd;\n",
    "FigTree": f"#NEXUS\n{TAXA.replace('oak', 'oak[&!color=#ff0000]')}begin trees;\n"
    f'\ttree tree_1 = [&R] {NAMED}\nend;\n\nbegin figtree;\n\tset tipLabels.fontName="Sans; 8";\n'
    "\tset appearance.backgroundColour=#ffffff;\nend;\n",
    "IQ-TREE": f"#NEXUS\nBegin trees;\ntree 1 = {NAMED}\nEnd;\n",
    "MCMCTree": f"#NEXUS\nBEGIN TREES;\n\n\tUTREE 1 = {NAMED.replace(':', ': ')}\n\nEND;\n",
    "PAUP": "#NEXUS \n\nBegin trees;  [Treefile saved today]\n[!\n>It's [very] heuristic;\n]\n"
    f"{TRANSLATE}tree * 'PAUP 1'=[&U] [&W 1/2] {NUMBERED}\nEndblock;\n",
    "after an alignment": "#nexus\nbegin data; format gap=- missing=?;\nmatrix\ntree AC(GT)\n"
    f"'end;' A-{{CG}}\n;\nend;\nbegin paup; tree no; end;\nbegin trees; tree a = {NAMED} end;",
    "numbers without a table": f"#NEXUS\n{TAXA}begin trees; title x; tree a = {NUMBERED} end;",
    "words as keys": "[saved]\n#NEXUS\nbegin trees; translate b 'red elm', [c] a oak,;\n"
    "tree a = ((a:1,b:2):0.5,fir_2:4); end;",
    "no-break spaces": "#NEXUS\nbegin trees;\n\xa0\xa0translate\xa0 1\xa0 oak,\xa02 'red elm',"
    f"\u20033 fir_2\xa0;\ntree a = {NUMBERED}\nend;",
    "no first line": f"begin trees;\n{TRANSLATE}tree a = {NUMBERED}\nend;",
}


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "tree.nex").write_text(content)
        return cg.read_tree(tmp_path / "tree.nex", **options)

    return read


def block(*commands):
    return "#NEXUS\nbegin trees;\n" + "\n".join(commands) + "\nend;"


def tips(h, name="label"):
    return [h.nodes[v].get(name) for v in h.node_of_row]


@pytest.mark.parametrize("content", SAME.values(), ids=SAME)
def test_each_programs_form_gives_the_same_tree(read, content):
    h = read(content)
    assert tips(h) == ["oak", "red elm", "fir_2"]
    assert list(h.edges(data="length")) == [(0, 1, 0.5), (0, 2, 4), (1, 3, 1), (1, 4, 2)]


def test_attributes_of_nodes_tips_and_trees(read):
    beast = read(SAME["BEAST"], branches=True)
    assert (beast.name, beast.graph["lnP"], tips(beast, "rate")) == ("STATE_0", -5.5, [1, 0.5, 2])
    assert read(SAME["PAUP"]).name == "PAUP 1"
    assert tips(read(SAME["FigTree"]), "!color") == ["#ff0000", None, None]
    assert read(SAME["MrBayes"]).nodes[3]["length_95%HPD"] == [0.5, 1.5]


def test_a_support_is_not_translated_but_an_ancestor_is(read):
    assert read(block(TRANSLATE, "tree a = ((1,2)1,3);")).nodes[1]["support"] == 1
    assert read(block(TRANSLATE, "tree a = (1,2)3;")).nodes[0]["label"] == "fir_2"


def test_names_that_are_numbers_are_translated_once(read):
    assert tips(read(block("translate 1 2, 2 1;", "tree a = (1,2);"))) == ["2", "1"]
    taxa = "#NEXUS begin taxa; taxlabels 2 1; end; begin trees; tree a = (1,2); end;"
    assert tips(read(taxa)) == ["1", "2"]


def test_each_block_has_its_own_table(read):
    content = block(TRANSLATE, "tree a = (1,2);") + "\nbegin trees; tree b = (1,2); end;"
    assert list(map(tips, read(content, index="all"))) == [["oak", "red elm"], ["1", "2"]]


def test_a_gzipped_sample_of_trees_agrees_with_dendropy(tmp_path):
    rng = random.Random(0)
    taxa = dendropy.TaxonNamespace([f"it's, {i}" for i in range(12)])
    trees = dendropy.TreeList(taxon_namespace=taxa)
    for _ in range(20):
        trees.append(dendropy.simulate.pure_kingman_tree(taxa, rng=rng))
    text = trees.as_string("nexus", translate_tree_taxa=True)
    (tmp_path / "run.trees.gz").write_bytes(gzip.compress(text.encode()))
    for h, tree in zip(cg.read_tree(tmp_path / "run.trees.gz", index="all"), trees, strict=True):
        assert tips(h) == [leaf.taxon.label for leaf in tree.leaf_node_iter()]
        lengths = [h.edges[v, w]["length"] for v, w in nx.dfs_edges(h, 0)]
        assert lengths == [edge.length for edge in tree.preorder_edge_iter()][1:]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("#NEXUS\nbegin data; matrix oak ACGT; end;", "no tree.*alignment"),
        (block("translate 1 oak 2 elm;"), "line 3: '2' is out of place in the Translate"),
        (block("translate 1 oak, 1 elm;"), "line 3.*two names"),
        (block("translate 1 oak;", "tree a = (1,2);"), "line 4: the tip 2 is not in"),
        (block("tree (A,B);"), "line 3.*'='"),
        (block("tree a = ;"), "line 3.*empty"),
        ("#NEXUS\nbegin trees;\ntree a = (A,B);\ntree b = (A,", "line 4.*stops short"),
        (block("tree a = (A,B);", "tree b = (A,B);"), r"2 trees.*1 \(3 nodes, root at line 4\)"),
    ],
)
def test_broken_files_are_refused_with_the_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_damaged_files_give_a_tree_or_an_input_error(read):
    rng, refused = random.Random(0), 0
    for _ in range(400):
        content = list(rng.choice(list(SAME.values())))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(content))
            content[at : at + rng.randint(0, 2)] = rng.choice("(),:;[]{}'\" \n\\-e019.=&")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", cg.CfgraphWarning)
            try:
                assert nx.is_arborescence(read("".join(content), index=0))
            except InputError:
                refused += 1
    assert 0 < refused < 400


def test_a_command_joined_by_no_break_spaces_is_not_passed_over(read):
    with pytest.raises(InputError, match=r"line 3.*no-break"):
        read(block("translate\xa01\xa0oak,2\xa0elm;", "tree a = (1,2);"))


def test_a_no_break_space_within_a_name_is_kept(read):
    assert tips(read(block("tree a = (red\xa0elm\xa0,\xa0oak);"))) == ["red\xa0elm", "oak"]
