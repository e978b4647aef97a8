import itertools

import numpy as np
import pytest
import tifffile

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats import tiff
from gpuimg_cli.model import Axis
from tests.formats.helpers import assert_same, convert, load, noise, read, save


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


@pytest.mark.parametrize("compression", [None, "lzw", "zlib", "packbits", "zstd"])
@pytest.mark.parametrize("layout", [{}, {"byteorder": ">"}, {"tile": (16, 16)}, {"bigtiff": True}], ids=str)
@pytest.mark.parametrize(("shape", "dtype"), [((21, 35), "float32"), ((21, 35, 3), "uint16")])
def test_storage_makes_no_difference(path, compression, layout, shape, dtype):
    plane = noise(shape, dtype)
    tifffile.imwrite(path, plane, compression=compression, predictor=compression == "lzw", **layout)
    assert_same(read(path), plane)


def test_three_pages_are_not_rgb_and_three_separate_samples_are(path):
    array = noise((3, 6, 7))
    tifffile.imwrite(path, array, photometric="minisblack")
    assert load(path).spec.stack == (Axis("", 3),)
    tifffile.imwrite(path, array, photometric="rgb", planarconfig="separate")
    assert_same(read(path), np.moveaxis(array, 0, -1))


@pytest.mark.parametrize("shape", [(3, 6, 7), (9, 1, 6, 7), (2, 6, 7, 3)])
def test_a_stack_that_was_written_page_by_page(path, shape):
    pages = noise(shape, "uint16")
    for page in pages:
        tifffile.imwrite(path, page, append=True)
    assert_same(read(path), pages.squeeze())
    assert load(path).notices == ()


def test_a_thumbnail_that_comes_first_is_not_taken_for_the_image(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(noise((4, 5, 3)), subfiletype=1, metadata=None)
        writer.write(plane := noise((21, 35), "uint16"), compression="lzw", metadata=None)
    assert_same(read(path), plane)
    assert load(path).notices == ("further images of another size or kind were left unread (1)",)


@pytest.mark.parametrize("bands", [2, 3, 5])
def test_other_samples_become_planes(path, bands):
    array = noise((6, 7, bands))
    extra = ["unspecified"] * (bands - 1)
    tifffile.imwrite(path, array, photometric="minisblack", planarconfig="contig", extrasamples=extra)
    stack = load(path)
    assert stack.spec.stack == (Axis("channel", bands),)
    assert_same(stack.array(), np.moveaxis(array, -1, 0))


@pytest.mark.parametrize("flavour", ["imagej", "ome"])
def test_a_hyperstack_keeps_its_axes(path, flavour):
    array = noise((2, 3, 6, 7), "uint16")
    tifffile.imwrite(path, array, photometric="minisblack", metadata={"axes": "TZYX"}, **{flavour: True})
    assert load(path).spec.stack == (Axis("time", 2), Axis("z", 3))
    convert(load(path), path)
    with tifffile.TiffFile(path) as written:
        assert written.series[0].axes == "TZYX"
        assert_same(written.asarray(), array)


def test_a_file_of_an_ome_set_is_read_alone(tmp_path):
    planes = noise((2, 6, 7))
    parts = "".join(
        f'<TiffData FirstZ="{z}" PlaneCount="1"><UUID FileName="{z}.tif">urn:uuid:{z}</UUID></TiffData>'
        for z in range(2)
    )
    for z, plane in enumerate(planes):
        xml = (
            f'<?xml version="1.0"?><OME UUID="urn:uuid:{z}"><Image><Pixels DimensionOrder="XYZCT" '
            f'SizeX="7" SizeY="6" SizeZ="2" SizeC="1" SizeT="1" Type="uint8">{parts}</Pixels></Image></OME>'
        )
        tifffile.imwrite(tmp_path / f"{z}.tif", plane, description=xml, metadata=None)
    assert_same(read(tmp_path / "1.tif"), planes[1])


def test_min_is_white_is_inverted_but_not_its_alpha(path):
    plane = np.array([[[10, 20]]], np.uint8)
    tifffile.imwrite(
        path, plane, photometric="miniswhite", planarconfig="contig", extrasamples=["unassalpha"]
    )
    assert read(path).tolist() == [[[245, 20]]]


def test_the_other_positions_of_an_ome_file_are_named(path):
    with tifffile.TiffWriter(path, ome=True) as writer:
        for position in noise((3, 2, 6, 7)):
            writer.write(position, metadata={"axes": "CYX"})
    assert load(path).notices == (
        "further series of the same size, such as stage positions, were left unread (2)"
        "; --series picks another",
    )


def test_what_is_left_unread_is_named(path):
    with tifffile.TiffWriter(path) as writer:
        writer.write(noise((64, 64)), subifds=1)
        writer.write(noise((32, 32)), subfiletype=1)
        writer.write(noise((5, 9), "float32"))
    assert load(path).notices == (
        "further images of another size or kind were left unread (1); --series picks another",
        "smaller copies of the image were left unread (1)",
    )


@pytest.mark.parametrize("compression", ["lzw", "zlib", "packbits", "zstd"])
@pytest.mark.parametrize("count", [0, 40])
def test_a_short_strip_is_not_filled_with_zeros(path, compression, count):
    tifffile.imwrite(path, noise((20, 20)), compression=compression, rowsperstrip=10)
    with tifffile.TiffFile(path, mode="r+") as file:
        counts = file.pages.first.tags["StripByteCounts"]
        counts.overwrite((counts.value[0], count))
    with pytest.raises(FileError, match="TIFF file is damaged"):
        read(path)


def test_cmyk_is_refused(path):
    tifffile.imwrite(path, noise((4, 4, 4)), photometric="separated")
    with pytest.raises(FileError, match="CMYK TIFF is not read; convert it to RGB"):
        formats.inspect(path)


def test_much_data_makes_a_bigtiff(path, monkeypatch):
    monkeypatch.setattr(tiff.writing, "_CLASSIC_BYTES", 100)
    assert save(path, noise((10, 10))).read_bytes()[2] == 42
    assert save(path, noise((10, 11))).read_bytes()[2] == 43
    assert_same(read(path), noise((10, 11)))


def is_plain(path):
    with path.open("rb") as file:
        return tiff.plain.find(file, path.stat().st_size) is not None


@pytest.mark.parametrize("dtype", formats.TIFF.types)
@pytest.mark.parametrize("shape", [(1, 1), (9, 7), (9, 7, 3)])
@pytest.mark.parametrize(
    "options", [{}, {"byteorder": ">", "rowsperstrip": 2, "metadata": None, "datetime": True}]
)
def test_a_plain_file_is_read_without_tifffile(path, dtype, shape, options):
    tifffile.imwrite(path, noise(shape, dtype), photometric="rgb" if shape[2:] else None, **options)
    assert is_plain(path)
    assert_same(read(path), noise(shape, dtype))


def test_imagej_saves_a_plane_as_a_plain_file_and_a_stack_with_one_page_as_none(path):
    tifffile.imwrite(path, noise((9, 7)), imagej=True, resolution=(2, 2), metadata={"unit": "um"})
    assert is_plain(path)
    tifffile.imwrite(path, noise((5, 9, 7)), imagej=True, truncate=True)
    assert_same(read(path), noise((5, 9, 7)))


def test_no_changed_byte_makes_a_plain_file_read_otherwise_than_by_tifffile(path, monkeypatch):
    tifffile.imwrite(path, noise((3, 4), "uint16"), rowsperstrip=2)
    data, compared = path.read_bytes(), 0
    for at, flip in itertools.product(range(len(data)), (1, 128)):
        path.write_bytes(data[:at] + bytes([data[at] ^ flip]) + data[at + 1 :])
        if is_plain(path):
            plain = read(path)
            with monkeypatch.context() as patched:
                patched.setattr(tiff.plain, "find", lambda *_: None)
                assert_same(read(path), plain)
            compared += 1
    assert compared > 100
