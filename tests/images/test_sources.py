import pickle
import tarfile
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image

import cfgraph as cg
from cfgraph.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 32, 32, 3), dtype=np.uint8)
PLANES = PIXELS.transpose(0, 3, 1, 2)
ROWS = PLANES.reshape(4, -1)
LABELS = [3, 1, 4, 1]


def pixels(source):
    return np.stack(list(cg.images.collect(source)))


@pytest.mark.parametrize(
    "source",
    [
        PIXELS,
        PLANES,
        PIXELS / 255,
        PIXELS.astype(float),
        torch.tensor(PLANES / 255),
        list(PIXELS),
        [Image.fromarray(image) for image in PIXELS],
    ],
)
def test_arrays_in_any_layout(source):
    np.testing.assert_array_equal(pixels(source), PIXELS)


def test_one_range_serves_a_whole_stack():
    stack = np.stack([np.full((8, 8), 1.0), np.full((8, 8), 200.0)])
    assert pixels(stack)[:, 0, 0].tolist() == [[1] * 3, [200] * 3]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (PIXELS[0], "one image"),
        (ROWS, r"got shape \(4, 3072\)"),
        (PIXELS[:0], "at least one"),
        (PIXELS - 128.0, "from -128 to 127"),
        (PIXELS * np.nan, "nan"),
        ([], "no images"),
        (3, "got int"),
    ],
)
def test_bad_arrays(source, message):
    with pytest.raises(InputError, match=message):
        cg.images.collect(source)


def test_array_files(tmp_path):
    np.save(tmp_path / "a.npy", PIXELS)
    np.savez(tmp_path / "b.npz", x=PIXELS, labels=LABELS)
    np.savez(tmp_path / "two.npz", train=PIXELS, test=PIXELS)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    np.testing.assert_array_equal(pixels(tmp_path / "a.npy"), PIXELS)
    np.testing.assert_array_equal(pixels(tmp_path / "b.npz"), PIXELS)
    assert cg.images.collect(tmp_path / "b.npz").labels.tolist() == LABELS
    with pytest.raises(InputError, match="train, test"):
        cg.images.collect(tmp_path / "two.npz")
    with pytest.raises(InputError, match="Python objects"):
        cg.images.collect(tmp_path / "objects.npy")


def test_a_folder_accounts_for_every_file(tmp_path):
    (tmp_path / "cats").mkdir()
    Image.fromarray(PIXELS[0]).save(tmp_path / "b.PNG")
    Image.fromarray(PIXELS[1]).save(tmp_path / "cats/a.png")
    (tmp_path / "._b.PNG").write_bytes(b"resource fork")
    (tmp_path / "cut.png").write_bytes((tmp_path / "b.PNG").read_bytes()[:500])
    (tmp_path / "empty.jpg").touch()
    with pytest.raises(InputError, match=r"2 of 4.*cut\.png.*empty\.jpg.*skip_unreadable"):
        cg.images.collect(tmp_path)
    with pytest.warns(cg.CfgraphWarning, match=r"cut\.png.*empty\.jpg"):
        images = cg.images.collect(tmp_path, skip_unreadable=True)
    assert images.names == ["b.PNG", "cats/a.png"]
    np.testing.assert_array_equal(pixels(images), PIXELS[:2])
    (tmp_path / "cats/scan").touch()
    with pytest.warns(cg.CfgraphWarning, match="extension: scan"):
        cg.images.collect(tmp_path / "cats")


def test_files_look_as_they_do_in_a_viewer(tmp_path):
    Image.fromarray(np.full((2, 2), 100 * 257, np.uint16)).save(tmp_path / "deep.png")
    Image.new("RGBA", (2, 2), (9, 9, 9, 0)).save(tmp_path / "clear.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (8, 4)).save(tmp_path / "turned.jpg", exif=exif)
    clear, deep, turned = cg.images.collect(tmp_path)
    assert clear.getpixel((0, 0)) == (255, 255, 255)
    assert deep.getpixel((0, 0)) == (100, 100, 100)
    assert turned.size == (4, 8)


def python2_batch():
    """The opcodes of the official files, where text and pixels are both byte strings."""
    return (
        b"\x80\x02}(U\x04datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\n"
        b"K\x00\x85U\x01b\x87R(K\x01K\x04M\x00\x0c\x86cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R"
        b"(K\x03U\x01|NNNJ\xff\xff\xff\xffJ\xff\xff\xff\xffK\x00tb\x89T"
        + ROWS.size.to_bytes(4, "little")
        + ROWS.tobytes()
        + b"tbU\x06labels](K\x03K\x01K\x04K\x01eu."
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("data_batch_1", python2_batch()),
        *(("train", pickle.dumps({b"data": ROWS, b"fine_labels": LABELS}, v)) for v in (2, 4, 5)),
        ("data_batch_1.bin", np.c_[LABELS, ROWS].astype(np.uint8).tobytes()),
        ("train.bin", np.c_[[19] * 4, LABELS, ROWS].astype(np.uint8).tobytes()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_cifar_as_a_batch_a_folder_and_an_archive(tmp_path, name, content):
    folder = tmp_path / "cifar"
    folder.mkdir()
    (folder / name).write_bytes(content)
    (folder / "test_batch").write_bytes(content)
    with tarfile.open(tmp_path / "cifar.tar.gz", "w:gz") as archive:
        archive.add(folder, "cifar")
    for source in (folder / name, folder, tmp_path / "cifar.tar.gz"):
        np.testing.assert_array_equal(pixels(source), PIXELS)
        assert cg.images.collect(source).labels.tolist() == LABELS
    for path in (folder / name, tmp_path / "cifar.tar.gz"):
        path.write_bytes(path.read_bytes()[:5000])
        with pytest.raises(InputError, match=r"not a CIFAR batch|cut short"):
            cg.images.collect(path)


def test_a_pickle_cannot_run_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "data_batch_1").write_bytes(pickle.dumps({b"data": Touch()}))
    with pytest.raises(InputError, match="asks for pathlib"):
        cg.images.collect(tmp_path)
    assert not (tmp_path / "ran").exists()
