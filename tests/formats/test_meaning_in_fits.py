"""A FITS file's series, row order, axes, place, BLANK and mark."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS, DistortionLookupTable
from astropy.wcs.utils import proj_plane_pixel_scales

from gpuimg_cli import formats
from gpuimg_cli.formats import Mark
from gpuimg_cli.model import Axis, Spec, World
from tests.cli.conftest import gpuimg, here  # noqa: F401
from tests.formats.helpers import assert_same, convert, noise, read
from tests.formats.test_fits import IMAGE, every_packing, rewritten, sky, store, with_cards

pytestmark = pytest.mark.usefixtures("here")

PATH = Path("a.fits")
SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150, "CRVAL2": 20, "CRPIX1": 4, "CRPIX2": 3}


def described(image=IMAGE, **cards):
    return formats.inspect(store(PATH, with_cards(image, **cards))).spec


def written(suffix, spec, array, steps="convert"):
    with formats.writer(path := Path("out" + suffix), spec, steps) as add:
        for plane in array.reshape(-1, *spec.plane_shape):
            add(plane)
    return path


@pytest.fixture(params=["a.fits", "a.fits.gz"])
def mosaic(request):
    """Three images, among a table, a spectrum and the lookup tables of the first one's WCS."""
    wcs = sky()
    wcs.cpdis1 = wcs.cpdis2 = DistortionLookupTable(np.ones((3, 3), np.float32), (1, 1), (1, 1), (4, 4))
    first, *tables = wcs.to_fits()
    first.data = IMAGE
    stars = fits.BinTableHDU(np.zeros(3, [("x", "f4")]), name="STARS")
    others = fits.ImageHDU(IMAGE + 1), fits.ImageHDU(IMAGE[0]), fits.CompImageHDU(IMAGE + 2)
    return store(Path(request.param), first, *tables, stars, *others)


def test_a_series_is_picked_by_its_number(mosaic):
    for series in range(3):
        gpuimg(f"convert {mosaic} out.npy --series {series}")
        assert_same(np.load("out.npy"), IMAGE + series)
    refusal = gpuimg(f"convert {mosaic} out.npy --series 3", status=1).stderr
    assert "--series 3 names no image in it; choose from 0 to 2" in refusal


@pytest.mark.parametrize("option", ["--series", "--hdu"])
def test_all_gives_each_image_and_names_only_the_rest(mosaic, option):
    said = gpuimg(f"convert {mosaic} out/ --format npy {option} all").stderr
    assert sorted(path.name for path in Path("out").glob("*.npy")) == ["a_0.npy", "a_1.npy", "a_2.npy"]
    for series in range(3):
        assert_same(np.load(f"out/a_{series}.npy"), IMAGE + series)
    assert "HDU 3 STARS (table), 5 (7) left unread" in said
    assert "7x6" not in said
    assert "picks another" not in said


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
@pytest.mark.parametrize(
    ("primary", "own", "top_down"),
    [
        ({}, {}, False),
        ({}, {"ROWORDER": "TOP-DOWN"}, True),
        ({"ROWORDER": "top-down"}, {}, True),
        ({"ROWORDER": "TOP-DOWN"}, {"ROWORDER": "BOTTOM-UP"}, False),
        ({"ROWORDER": "TOP-DOWN"}, {"INHERIT": False}, False),
    ],
)
def test_the_row_order_decides_which_way_up_a_picture_is(kind, primary, own, top_down):
    plane = noise((6, 7))
    store(PATH, with_cards(None, **primary), with_cards(plane, kind, **own))
    gpuimg("convert a.fits copy.fits")
    for name in "a.fits", "copy.fits":
        gpuimg(f"convert {name} out.png")
        assert_same(read(Path("out.png")), plane if top_down else plane[::-1])


@pytest.mark.parametrize("kind", [fits.ImageHDU, fits.CompImageHDU])
@pytest.mark.parametrize("inherit", [True, False])
def test_an_extension_may_refuse_the_primarys_cards(kind, inherit):
    store(PATH, with_cards(None, TELESCOP="Hale"), with_cards(IMAGE, kind, INHERIT=inherit))
    assert ("TELESCOP" in rewritten(PATH)[0]) == inherit


@pytest.mark.parametrize(
    "cards",
    [
        {"CDELT1": -0.01, "CDELT2": 0.02},
        {"CDELT1": -0.01, "CDELT2": 0.02, "CROTA2": 30},
        {"CDELT1": -2, "CDELT2": 3, "CUNIT1": "arcsec", "CUNIT2": "arcsec"},
        {"CD1_1": -0.003, "CD1_2": 0.008, "CD2_1": 0.004, "CD2_2": 0.006},
        {"CD1_2": 0.002, "CD2_1": 0.001},
        {"CDELT1": -0.01, "CDELT2": 0.02, "PC1_1": 0.6, "PC1_2": -0.8, "PC2_1": 0.8, "PC2_2": 0.6},
        {"PC1_1": 0.001, "PC2_2": 0.002},
    ],
)
def test_a_pixel_of_the_sky_is_as_large_as_astropy_says(cards):
    spec, wcs = described(**SKY, **cards), WCS(fits.Header(SKY | cards))
    assert [axis.spacing for axis in spec.axes[::-1]] == pytest.approx(proj_plane_pixel_scales(wcs))
    assert {axis.unit for axis in spec.axes} == {"deg"}
    assert spec.world == World("RA---TAN, DEC--TAN", "deg", pytest.approx(tuple(wcs.wcs.crval)), (3, 2))


def test_a_linear_world_has_steps():
    cards = {"CRVAL1": 5, "CRVAL2": 7, "CRPIX1": 2, "CRPIX2": 1, "CUNIT1": "mm", "CUNIT2": "mm"}
    cards |= {"CD1_1": 3, "CD1_2": -1, "CD2_1": 4, "CD2_2": 2}
    world = described(**cards).world
    found = world.position + (np.array([4, 5]) - world.pixel) @ world.steps
    assert found.tolist() == WCS(fits.Header(cards)).all_pix2world([[4, 5]], 0)[0].tolist()


def test_the_axes_of_a_spectrogram_have_units_of_their_own():
    spec = described(CD1_1=0.5, CD2_1=1, CD2_2=2, CUNIT1="Angstrom", CUNIT2="arcsec")
    assert spec.axes == (Axis("y", 6, 2, "arcsec"), Axis("x", 7, 0.5, "Angstrom"))


@pytest.mark.parametrize(
    ("cards", "axis"),
    [
        ({}, Axis("", 2)),
        ({"CTYPE3": "UTC", "CDELT3": 30, "CUNIT3": "s"}, Axis("time", 2, 30, "s")),
        ({"CTYPE3": "Z", "CD3_3": -2, "CUNIT3": "micron"}, Axis("z", 2, 2, "um")),
        ({"CTYPE3": "FREQ", "CDELT3": 4, "PC3_3": 2, "CUNIT3": "Hz"}, Axis("freq", 2, 8, "Hz")),
        ({"CTYPE3": "WAVE-LOG", "CDELT3": 4}, Axis("wave-log", 2)),
        ({"CTYPE3": "STOKES", "CDELT3": 1}, Axis("stokes", 2)),
        ({"CTYPE3": "RGB"}, Axis("channel", 2)),
        ({"CTYPE3": "X"}, Axis("", 2)),
    ],
)
def test_a_further_axis(cards, axis):
    assert described(noise((2, 6, 7)), **cards).stack == (axis,)


@pytest.mark.parametrize("value", ["1,5x", "'text", "T", "", "1E999", "NaN", "(1, 2)", "'A.B: 1'", "0"])
def test_malformed_cards_fail_no_file(value):
    keywords = [
        *SKY,
        "CDELT1",
        "CDELT2",
        "CDELT3",
        "CTYPE3",
        "CUNIT1",
        "CD1_1",
        "CROTA2",
        "ROWORDER",
        "INHERIT",
    ]
    cube = noise((2, 6, 7))
    data = store(
        PATH, fits.PrimaryHDU(), with_cards(cube, fits.ImageHDU, **dict.fromkeys(keywords, 5))
    ).read_bytes()
    for keyword in keywords:
        data = data.replace(f"{keyword:8}= {5:20}".encode(), f"{keyword:8}= {value:20}".encode())
    PATH.write_bytes(data)
    source = formats.inspect(PATH)
    for _ in range(2):
        assert_same(source.array(), cube)
    assert [axis.spacing for axis in source.spec.axes] == [None] * 3


def test_astropys_wcs_is_not_imported():
    described(**SKY, CDELT1=1, CDELT2=1)
    code = "import sys, gpuimg_cli; gpuimg_cli.read(sys.argv[1]); sys.exit('astropy.wcs' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, PATH.resolve()], check=True, cwd=Path(__file__).parents[2])


@every_packing
def test_the_axes_of_another_format_are_kept(suffix):
    stack = Axis("time", 2, 1.5, "s"), Axis("z", 3, 2, "um"), Axis("channel", 2)
    spec = Spec((*stack, Axis("y", 6, 0.25, "um"), Axis("x", 7, 0.5, "um")), "uint16")
    path = written(suffix, spec, noise(spec.shape, "uint16"))
    found = formats.inspect(path).spec
    assert (found.axes, found.world) == (spec.axes, None)
    wcs = WCS(fits.getheader(path, -1))
    assert list(wcs.wcs.ctype) == ["X", "Y", "CHANNEL", "Z", "TIME"]
    assert wcs.world_axis_units == ["um", "um", "", "um", "s"]
    assert wcs.all_pix2world([[1] * 5], 0).tolist() == [[0.5, 0.25, 2, 2, 1.5]]


def test_what_no_card_can_hold_is_converted_or_left_out():
    spec = Spec((Axis("é", 2, 3, "Å"), Axis("y", 6, 1, "inch"), Axis("x", 7)), "uint8", colours=3)
    found = formats.inspect(written(".fits", spec, noise(spec.shape))).spec
    assert found.axes == (Axis("channel", 3), Axis("", 2), Axis("y", 6, 25.4, "mm"), Axis("x", 7))


@every_packing
@pytest.mark.parametrize(
    ("dtype", "value", "blank"),
    [
        ("uint8", 0, 0),
        ("int16", -2000, -2000),
        ("uint16", 0, -(2**15)),
        ("uint16", 65535, 2**15 - 1),
        ("int32", -9999, -9999),
        ("uint32", 7, 7 - 2**31),
    ],
)
def test_no_data_becomes_blank(suffix, dtype, value, blank):
    plane = np.array([[1, value, 3]], dtype)
    path = written(suffix, replace(formats.spec_of(plane.shape, dtype), no_data=(float(value),) * 2), plane)
    with fits.open(path, do_not_scale_image_data=True) as units:
        units.verify("exception")
        assert units[-1].header["BLANK"] == units[-1].data[0, 1] == blank
    np.testing.assert_array_equal(read(path), [[1, np.nan, 3]])


@pytest.mark.parametrize(
    ("dtype", "no_data"),
    [
        ("int16", (1, 3)),
        ("int16", (1.5, 1.5)),
        ("uint8", (-1, -1)),
        ("uint8", (np.nan,) * 2),
        ("float32", (1, 1)),
    ],
)
def test_blank_is_one_integer_of_the_type(dtype, no_data):
    plane = np.array([[1, 2, 3]], dtype)
    path = written(".fits", replace(formats.spec_of(plane.shape, dtype), no_data=no_data), plane)
    assert "BLANK" not in fits.getheader(path)
    assert_same(read(path), plane)


@every_packing
def test_the_mark_is_the_last_entry_of_the_history(suffix):
    source = formats.inspect(store(PATH, with_cards(IMAGE, HISTORY="x" * 72)))
    assert source.mark is None
    room = 72 - len(str(Mark.of("a"))) + 1
    for length in (6, *range(room - 2, room + 3), room + 72):
        for steps in "a" * length, "a" * length + " | median":
            path = convert(source, Path("out" + suffix), steps)
            assert formats.mark_of(path) == Mark.of(steps)
            with fits.open(path) as units:
                units[-1].header.add_history("flat-fielded")
                units.writeto(edited := Path("edited.fits"), overwrite=True)
            assert formats.mark_of(edited) is None
    assert formats.mark_of(convert(formats.inspect(path), path, "again")) == Mark.of("again")
