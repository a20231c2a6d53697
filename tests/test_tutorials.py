"""Every notebook runs, what its text claims is what it computes, and its outputs are saved."""

import re

import nbformat
import pytest

from tutorials.refresh import TUTORIALS, execute

NOTEBOOKS = sorted(TUTORIALS.glob("*.ipynb"))
STALE = "run python tutorials/refresh.py"
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)

#: The claims in each notebook's text, as code to run after its last cell.
CLAIMS = {
    "first_field": """
assert len(seen) == 40
assert not scores["auto"].mse[:4].any()
assert scores["auto"].mse[7] < scores["stay"].mse[7] / 1000
assert scores["auto"].mse[7] < 1.1 * scores["auto"].mse[6]
assert address[0, :6].tolist() == [1, 0, 2, 2, 1, 0]
assert gap > np.linalg.norm(learned.decode(address[:, :10]) - point) / 10
""",
    "forecast_a_neuron": """
assert law.verdict.found
assert all(ranges[name][0.05] < value < ranges[name][0.95] for name, value in truth.items())
assert (missed["hausdorff"] <= table["tail_bound"][missed.index]).all()
assert len(cg.read_tree("continued.swc")) == len(whole) > len(top)
""",
    "metric_completions": """
assert (report["gh_upper"] <= report["tail_bound"] * (1 + 1e-9)).all()
assert np.allclose(rows[["gh_lower", "gh_upper"]], rows[["formula"]])
assert depth == 7 and field.tail(6).lower > 1e-3
assert found["gp"].upper < found["stay"].lower and found["gp"].certified
assert np.isclose(cg.dimension(field).value, np.log(3) / -np.log(field.scale))
limits = table[table["depth"] == math.inf].set_index("metric")
assert (3 * limits["gh_upper"] < unlearned[limits.index]).all() and table.attrs["certified"]
assert not table.query("metric == 'pt' and depth <= 3")["gh_upper"].any()
assert close.depth == 30 and len(close) < 500
assert census["empty_cells"].any() and census["stray_centres"].any()
assert diagrams[0][1:].tolist() == [[0, 1]] * 24 and diagrams[1].tolist() == [[1, 2]] * 12
""",
    "mlp_or_message_passing": """
position, linear, bent = (row for _, row in relative.iterrows())
assert position["mlp"] < position["gnn"] / 10
assert linear["mlp"] > 0.25 and max(linear["gnn"], linear["gnn, ridge only"]) < 1e-12
true, goal = trees[bent.name], min(bent["gnn, ridge only"] / 2, bent["mlp"] / 10)
fits = (cg.fit(true.truncate(SEEN), "gnn", epochs=500, seed=seed) for seed in range(8))
errors = (cg.score(true, fit.rollout(DEPTH)).mse[DEPTH] for fit in fits)
assert any(error < goal * mse.loc[bent.name, "stay"] for error in errors)
assert ["edge" in name for name, _ in chosen.values()] == [False, True, True]
assert max(share for _, share in chosen.values()) < 1 / 20
""",
    "networkx_and_gephi": """
assert len(rows) == h.nodes[h.node((1, 2))]["size"] and ink[0] == digits.data.sum()
assert digits.target[[0, 10, 1]].tolist() == [0, 0, 1]
assert round(purity.purity[0], 1) == 0.1 and purity.purity[3] > 0.75
assert not nx.has_path(h, u, v)
assert np.isclose(nx.shortest_path_length(undirected, u, v, "weight"), cg.distance(h, u, v))
assert set(cg.to_frame(h).nlargest(4, "betweenness").index) == {0, 1, 2, 3}
assert {"x", "y", "r", "label", "digit", "betweenness"} <= plain.nodes["5"].keys()
assert np.array_equal(back.centres, h.centres) and back.nodes[5]["digit"] == h.nodes[5]["digit"]
""",
    "recover_a_fractal": """
assert field.verdict.found and refused.verdict.found is False
ratios = [np.linalg.norm(matrix, 2) for matrix, _ in field.rule.maps]
assert np.allclose(ratios, [0.65, 0.4, 0.4], atol=0.015)
assert all(found.lower < 1.54 < found.upper for found in map(cg.dimension, clouds.values()))
""",
    "your_own_data": """
assert report.lift["auto"] > max(0.5, report.lift["average"])
assert by_k == {2: False, 3: True, 4: False}
assert noise_report.skill["auto"] > 0.2 and noise_report.lift["auto"] < 0.4
assert digit_verdict.found is False
assert purities["neighbours"] > purities["kmeans"] and 8 <= len(names) <= 13 and accuracy > 0.9
by_rule, by_kmeans = (table.relative for table in held_out["points.csv"].values())
assert by_rule[6] < 1.6 * by_kmeans[6]
by_rule, by_kmeans = (table.relative for table in held_out["digits"].values())
assert by_rule[6] > 0.8 * by_rule[3] and by_kmeans[6] < 0.8 * by_kmeans[3]
""",
}
STRICT = "import warnings, cfgraph; warnings.simplefilter('error', cfgraph.CfgraphWarning)"


def read(path):
    return nbformat.read(path, as_version=4)


def cells_of(notebook, kind):
    return [cell for cell in notebook.cells if cell.cell_type == kind]


def kinds_of_output(cells):
    return [[sorted(output.get("data", ["stream"])) for output in cell.outputs] for cell in cells]


@each_notebook
def test_it_runs_and_its_claims_hold(path):
    if path.stem == "metric_completions":
        pytest.importorskip("gudhi")  # Some platforms have no wheel of it.
    notebook = read(path)
    cells = cells_of(notebook, "code")
    saved = kinds_of_output(cells)
    first, last = map(nbformat.v4.new_code_cell, (STRICT, CLAIMS.get(path.stem, "")))
    notebook.cells = [first, *cells, last]
    execute(notebook)
    for cell in cells:  # Another library may warn on another machine.
        cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    assert kinds_of_output(cells) == saved, STALE


@each_notebook
def test_its_saved_outputs_are_whole_clean_and_small(path):
    notebook = read(path)
    nbformat.validate(notebook)
    assert notebook.metadata.kernelspec.name == "python3"
    assert path.stat().st_size < 150_000
    cells = cells_of(notebook, "code")
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1)), STALE
    assert not any(cell.metadata for cell in cells), STALE  # Jupyter keeps timestamps there.

    outputs = [output for cell in cells for output in cell.outputs]
    assert [out for out in outputs if "ename" in out or out.get("name") == "stderr"] == []
    pictures = [output.get("data", {}).pop("image/png", None) for output in outputs]
    assert any(pictures)
    # Scripts, addresses in memory, and absolute paths.
    assert not re.findall(r"<script| at 0x|(?<![\w.<])/\w+/\w|\b[A-Z]:\\\\", str(outputs))


@each_notebook
def test_it_has_one_title_and_its_links_lead_somewhere(path):
    text = "\n".join(cell.source for cell in cells_of(read(path), "markdown"))
    assert [title.start() for title in re.finditer("^# ", text, re.MULTILINE)] == [0]
    links = re.findall(r"\]\((?!https:)([^)#]+)", text)
    assert [link for link in links if not (TUTORIALS / link).is_file()] == []


def test_every_notebook_is_listed():
    index = (TUTORIALS / "README.md").read_text(encoding="utf-8")
    assert [path.name for path in NOTEBOOKS if f"({path.name})" not in index] == []
    assert CLAIMS.keys() <= {path.stem for path in NOTEBOOKS}
