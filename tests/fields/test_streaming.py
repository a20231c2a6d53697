"""``encode`` with a beam, on arrays on disk, and on Dask arrays."""

import sys
import tracemalloc

import numpy as np
import psutil
import pytest
import torch

import cfgraph as cg
from cfgraph._base import devices, memory
from cfgraph.errors import InputError, TooLargeError


@pytest.fixture
def points():
    return np.random.default_rng(0).uniform(-0.6, 0.6, (300, 2))


@pytest.fixture
def field():
    return cg.fields.matched_cfg(1)


def naive_beam(h, point, beam):
    kept = [0]
    for _ in range(h.depth):
        children = [child for node in kept for child in h.successors(node)]
        kept = sorted(children, key=lambda v: np.linalg.norm(h.centres[v] - point, h.p))[:beam]
    return list(h.nodes[kept[0]]["address"])


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize("beam", [1, 2, 5])
def test_beam_matches_a_search_of_the_rollout(field, points, beam, p):
    field = cg.Field(field.rule, field.root, field.scale, p=p)
    h = field.rollout(4)
    expected = [naive_beam(h, point, beam) for point in points[:40]]
    assert field.encode(points[:40], 4, beam=beam).tolist() == expected


@pytest.mark.parametrize("beam", [1, 2, 3, 50])
def test_beam_never_takes_an_empty_slot(field, points, beam):
    centres = [[0, 0], [0.5, 0.5], [-0.5, 0.5], [0.6, 0.4], [0.4, 0.6]]
    field.observed = cg.Hierarchy.from_parents([-1, 0, 0, 1, 1], centres, slots=[0, 0, 2, 1, 2])
    h = field.rollout(4)
    expected = [naive_beam(h, point, beam) for point in points[:40]]
    assert field.encode(points[:40], 4, beam=beam).tolist() == expected


def test_an_unlimited_beam_finds_the_nearest_centre(field, points):
    h = field.rollout(4)
    nearest = np.linalg.norm(points[:, None] - h.centres_at(4), axis=2).argmin(axis=1)
    assert np.array_equal(field.encode(points, 4, beam=10**15) @ [27, 9, 3, 1], nearest)


@pytest.mark.parametrize("beam", [1, 4])
def test_ties_go_to_the_lowest_slot(beam):
    halves = cg.Field(lambda x: np.tile([[-1.0], [1.0]], (len(x), 1, 1)), [0.0], 0.5)
    assert halves.encode([[0.0]], 3, beam=beam).tolist() == [[0, 1, 1]]


@pytest.mark.parametrize("beam", [1, 4])
def test_tensors_descend_as_arrays_do(field, points, beam, monkeypatch):
    field.observed = cg.Hierarchy.from_parents([-1, 0, 0], points[:3], slots=[0, 0, 2])
    expected = field.encode(points, 5, beam=beam)
    monkeypatch.setattr(devices, "resolve", torch.device)  # The path that a GPU takes.
    assert np.array_equal(field.encode(points, 5, beam=beam, device="cpu"), expected)


def test_bad_beams_are_refused(field, points):
    with pytest.raises(InputError, match="beam"):
        field.encode(points, 3, beam=0)
    with pytest.raises(TooLargeError, match="lower beam"):
        field.encode(points, 40, beam=10**15)


def test_a_mapped_file_is_encoded_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CHUNK_BYTES", 1 << 18)
    steps = np.random.default_rng(0).standard_normal((2, 64))
    field = cg.Field(lambda x: np.tile(steps, (len(x), 1, 1)), np.zeros(64), 0.5)
    table = np.random.default_rng(1).standard_normal((150_000, 64), dtype=np.float32)
    np.save(tmp_path / "points.npy", table)
    expected = field.encode(table[::100], 2)
    mapped = np.load(tmp_path / "points.npy", mmap_mode="r")
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.uint8, (len(table), 2))

    before = psutil.Process().memory_info()
    tracemalloc.start()
    try:
        assert field.encode(mapped, 2, out=out) is out
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < table.nbytes / 10
    if sys.platform == "linux":
        after = psutil.Process().memory_info()  # The system drops a file's shared pages at will.
        assert (after.rss - after.shared) - (before.rss - before.shared) < table.nbytes / 2
    assert np.array_equal(np.load(tmp_path / "out.npy")[::100], expected)


def test_unsaved_changes_to_a_mapped_array_are_kept(field, points, tmp_path):
    np.save(tmp_path / "points.npy", points)
    mapped = np.load(tmp_path / "points.npy", mmap_mode="c")
    mapped *= -1
    assert np.array_equal(field.encode(mapped, 3), field.encode(-points, 3))


def test_a_copy_of_a_mapped_array_is_encoded(field, points, tmp_path):
    np.save(tmp_path / "points.npy", points)
    mapped = np.load(tmp_path / "points.npy", mmap_mode="r")
    for rows in (mapped.copy(), mapped[::-2], mapped[[3, 1]], mapped.astype(np.float32)):
        assert np.array_equal(field.encode(rows, 3), field.encode(np.array(rows), 3))


def test_a_bad_value_is_named_by_its_row_in_the_whole_array(field, points, monkeypatch):
    monkeypatch.setattr(memory, "CHUNK_BYTES", 1024)
    points[250, 1] = np.nan
    with pytest.raises(InputError, match="NaN in row 250"):
        field.encode(points, 2)


@pytest.mark.parametrize(
    "out",
    [np.zeros((300, 2)), np.zeros((299, 2), int), [[0, 0]], np.broadcast_to(0, (300, 2))],
    ids=["floats", "short", "list", "read-only"],
)
def test_an_unusable_out_is_refused(field, points, out):
    with pytest.raises(InputError, match=r"^out"):
        field.encode(points, 2, out=out)


def test_out_must_hold_every_slot(points):
    with pytest.raises(InputError, match="reach 299"):
        cg.fields.matched_cfg(0, k=300).encode(points, 1, out=np.zeros((300, 1), np.uint8))


@pytest.fixture
def da():
    return pytest.importorskip("dask.array")


@pytest.mark.parametrize("depth", [0, 5])
def test_a_dask_array_is_encoded_lazily(da, field, points, depth):
    reads = []
    source = da.from_array(points, chunks=((100, 0, 200), (1, 1)))
    watched = source.map_blocks(lambda block: reads.append(1) or block, meta=points[:0])
    lazy = field.encode(watched, depth, beam=2)
    assert not reads
    assert (lazy.chunks, lazy.dtype) == (((100, 0, 200), (depth,)), np.int64)
    assert np.array_equal(lazy.compute(), field.encode(points, depth, beam=2))


def test_dask_blocks_of_unknown_height(da, field, points):
    source = da.from_array(points, chunks=(64, 2))
    lazy = field.encode(source[source[:, 0] > 0], 3)
    assert np.array_equal(lazy.compute(), field.encode(points[points[:, 0] > 0], 3))


def test_two_fields_in_one_dask_graph_stay_apart(da, field, points):
    source, other = da.from_array(points, chunks=(64, 2)), cg.fields.matched_cfg(2)
    first, second = da.compute(field.encode(source, 3), other.encode(source, 3))
    assert np.array_equal(first, field.encode(points, 3))
    assert np.array_equal(second, other.encode(points, 3))


def test_dask_errors(da, field, points):
    with pytest.raises(InputError, match=r"shape \(n, 2\)"):
        field.encode(da.zeros((10, 3)), 2)
    with pytest.raises(InputError, match="store"):
        field.encode(da.zeros((10, 2)), 2, out=np.zeros((10, 2), int))
    points[250, 1] = np.inf
    lazy = field.encode(da.from_array(points, chunks=(64, 2)), 2)
    with pytest.raises(InputError, match="row 250"):
        lazy.compute()


def test_two_worker_processes(da, points, tmp_path):
    distributed = pytest.importorskip("distributed")
    trained = cg.FieldClustering(3, 4, max_epochs=2, random_state=0).fit(points).field_
    own = cg.Field(lambda x: np.stack([x + 1, x - 1], axis=1), [0.0, 0.0], 0.5)
    source = da.from_array(points, chunks=(25, 2))
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        # The scheduler opens an HTTP port even with no dashboard; let it be any free local one.
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    )
    with cluster, distributed.Client(cluster) as client:
        workers = client.run(lambda: psutil.Process().pid)
        assert len(set(workers.values()) - {psutil.Process().pid}) == 2
        for field, worker in zip((trained, own), workers, strict=True):
            pinned = client.compute(field.encode(source, 6), workers=[worker])
            assert np.array_equal(pinned.result(), field.encode(points, 6))
        assert np.array_equal(own.encode(source, 6).compute(), own.encode(points, 6))
