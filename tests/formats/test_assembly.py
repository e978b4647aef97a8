"""Several files as one image."""

import math
from dataclasses import replace

import numpy as np
import pytest
import tifffile
from astropy.io import fits

from gpuimg_cli import formats
from gpuimg_cli.errors import FileError
from gpuimg_cli.model import Axis
from tests.formats import dicom_files
from tests.formats.helpers import assert_same, convert, noise, save

CHANNELS = [Axis("channel", 2)]


def assembled(paths, axes=CHANNELS, **options):
    return formats.assemble(map(formats.inspect, paths), axes, **options)


def whole(image):
    """Its planes, which its bands and any order of them must agree with."""
    planes = np.stack(list(image.planes()))
    assert planes.dtype == image.spec.dtype
    backwards = range(len(planes))[::-1]
    assert_same(np.stack(list(formats.in_order(image, backwards))), planes[::-1])
    assert_same(next(formats.in_bands(image, [backwards])), np.concatenate(planes[::-1]))
    return planes.reshape(image.spec.shape)


def with_no_data(path, plane, value):
    spec = replace(formats.spec_of(plane.shape, plane.dtype.name), no_data=value and (value, value))
    with formats.writer(path, spec) as add:
        add(plane)
    return path


def imagej(path, array, axes, **metadata):
    tifffile.imwrite(path, array, imagej=True, metadata={"axes": axes, **metadata})


def with_wcs(path, array):
    cards = {"OBJECT": "M13", "CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 10.0, "CRVAL2": 20.0}
    fits.writeto(path, array, fits.Header(cards | {"CTYPE3": "FREQ"} if array.ndim > 2 else cards))


FIRST_FILES = {
    "plane.png": ((), save),
    "plane.tif": ((), tifffile.imwrite),
    "plane.fits": ((), with_wcs),
    "stack.npy": ((3,), np.save),
    "cube.fits": ((3,), with_wcs),
    "z.tif": ((3,), lambda path, array: imagej(path, array, "ZYX", spacing=2, unit="um")),
    "channels.tif": ((3,), lambda path, array: imagej(path, array, "CYX", Labels=["p", "q", "r"])),
    "time.ome.tif": ((3,), lambda path, array: tifffile.imwrite(path, array, metadata={"axes": "TYX"})),
}


@pytest.mark.parametrize("suffix", [".tif", ".ome.tif", ".npy", ".fits"])
@pytest.mark.parametrize("name", FIRST_FILES)
def test_it_is_written_with_its_axes(tmp_path, name, suffix):
    stack, write = FIRST_FILES[name]
    pixels, paths = noise((2, 2, *stack, 6, 7), "uint16"), [tmp_path / f"{n}{name}" for n in range(4)]
    for path, array in zip(paths, pixels.reshape(4, *stack, 6, 7), strict=True):
        write(path, array)
    image = assembled(paths, [Axis("time", 2), *CHANNELS], channel_names=["dna", "actin"])
    assert (image.path, image.format) == (paths[0], formats.for_name(paths[0]))
    names = [axis.name for axis in image.spec.stack]
    assert names == ["time", "channel", *({"z.tif": "z", "cube.fits": "freq"}.get(name, "") for _ in stack)]
    assert_same(whole(image), pixels)
    again = formats.inspect(convert(image, tmp_path / f"out{suffix}"))
    assert_same(again.array(), pixels)
    if suffix != ".npy":
        assert [axis.name for axis in again.spec.stack[:2]] == names[:2]
    if suffix.endswith(".tif"):
        assert again.spec.channel_names == ("dna", "actin")
    if suffix == ".fits" and name.endswith(".fits"):
        assert fits.getval(again.path, "OBJECT") == "M13"


def test_the_files_own_channels_keep_their_names_unless_there_are_new_ones(tmp_path):
    imagej(path := tmp_path / "a.tif", noise((2, 6, 7)), "CYX", Labels=["dna", "actin"])
    assert assembled([path] * 2, [Axis("z", 2)]).spec.channel_names == ("dna", "actin")
    assert assembled([path] * 2).spec.channel_names == ()


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ((6, 7), (6, 8), "8x6, but .*a.npy is 7x6"),
        ((6, 7), (6, 7, 3), "7x6 with 3 samples, but .*a.npy is 7x6"),
        ((6, 7), (2, 6, 7), "2 planes of 7x6, but .*a.npy is 7x6"),
        ((2, 3, 6, 7), (3, 2, 6, 7), "3x2 planes of 7x6, but .*a.npy is 2x3 planes of 7x6"),
    ],
)
def test_files_of_another_shape_are_refused(tmp_path, first, second, words):
    np.save(a := tmp_path / "a.npy", noise(first))
    np.save(b := tmp_path / "b.npy", noise(second))
    with pytest.raises(FileError, match=f"b.npy: it is {words}"):
        assembled([a, b], promote=True)


@pytest.mark.parametrize(
    ("first", "second", "common"),
    [
        ("uint8", "uint16", "uint16"),
        ("uint16", "int16", "int32"),
        ("uint32", "int16", "float64"),
        ("uint16", "float32", "float32"),
        ("float32", "int32", "float64"),
    ],
)
def test_types_must_agree_or_are_promoted(tmp_path, first, second, common):
    planes = noise((6, 7), first), noise((6, 7), second)
    paths = save(tmp_path / "a.fits.gz", planes[0]), save(tmp_path / "b.fits", planes[1])
    with pytest.raises(FileError, match=f"b.fits: it is {second}, but .*a.fits.gz is {first}"):
        assembled(paths)
    assert_same(whole(assembled(paths, promote=True)), np.array(planes, common))


@pytest.mark.parametrize("second", [None, 2])
def test_values_for_no_data_that_differ_become_nan_or_are_refused(tmp_path, second):
    plane = np.array([[1, 2, 3]], "uint16")
    paths = with_no_data(tmp_path / "a.tif", plane, 1), with_no_data(tmp_path / "b.tif", plane, second)
    with pytest.raises(FileError, match=r"for no data, but .*a\.tif is uint16 with 1 for no data"):
        assembled(paths)
    image = assembled(paths, promote=True)
    assert_same(whole(image), np.array([[[np.nan, 2, 3]], [[1, np.nan if second else 2, 3]]], "float32"))
    assert math.isnan(image.spec.no_data[0])
    same = assembled([paths[0]] * 2)
    assert (same.spec.dtype, same.spec.no_data) == ("uint16", (1, 1))


def test_a_colour_is_no_data_only_in_all_its_samples(tmp_path):
    plane = np.array([[[1, 1, 1, 9], [1, 2, 1, 9]]], "float32")
    image = assembled([with_no_data(tmp_path / f"{value}.tif", plane, value) for value in (1, 2)])
    assert np.argwhere(np.isnan(whole(image))).tolist() == [[0, 0, 0, sample] for sample in range(3)]


def test_one_slice_beyond_int16_widens_them_all(tmp_path):
    slices, paths = (
        np.full((2, 6, 7), [[[5]], [[40_000]]], "uint16"),
        [tmp_path / "a.dcm", tmp_path / "b.dcm"],
    )
    for path, each in zip(paths, slices, strict=True):
        dicom_files.store(path, dicom_files.image(each, RescaleSlope=1, RescaleIntercept=-1024))
    assert_same(whole(assembled(paths)), slices.astype("int32") - 1024)
    assert assembled([paths[0]] * 2).spec.dtype == "int16"


def test_indices_do_not_mix_with_colours(tmp_path):
    tifffile.imwrite(indexed := tmp_path / "a.tif", noise((6, 7)), colormap=noise((3, 256), "uint16"))
    assert_same(np.stack(list(assembled([indexed] * 2).planes(indices=True))), np.stack([noise((6, 7))] * 2))
    mixed = assembled([indexed, save(tmp_path / "b.png", noise((6, 7, 3)))])
    assert whole(mixed).shape == (2, 6, 7, 3)
    with pytest.raises(FileError, match=r"b\.png: it is 7x6 with 3 samples, but .*a\.tif is 7x6"):
        list(mixed.planes(indices=True))


def test_a_backend_finishes_only_the_files_that_need_no_conversion(tmp_path):
    paths = [save(tmp_path / f"{dtype}.png", noise((600, 700), dtype)) for dtype in ("uint8", "uint16")]
    image = assembled(paths, promote=True)
    assert [isinstance(plane, np.ndarray) for plane in image.planes(backend="cuda")] == [True, False]
    assert not isinstance(next(formats.in_order(image, [1], backend="cuda")), np.ndarray)
    for plane in formats.in_order(image, [1, 1], backend="cuda"):
        assert_same(plane, noise((600, 700), "uint16"))


def test_a_notice_names_its_file_and_counts_the_others(tmp_path):
    paths = [save(tmp_path / f"{number}.npy", noise((6, 7))) for number in range(4)]
    for path, stray in zip(paths, (0, 5, 6, 6), strict=True):
        path.write_bytes(path.read_bytes() + bytes(stray))
    list((image := assembled(paths, [Axis("z", 4)])).planes())
    assert image.notices == (
        f"{paths[1]}: 5 bytes after the first array were left unread",
        f"{paths[2]} and 1 more: 6 bytes after the first array were left unread",
    )
