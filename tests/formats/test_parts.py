"""What is written of a box of an image, or of an image without one of its axes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from astropy.wcs import WCS, DistortionLookupTable, Sip

from gpuimg_cli import formats
from gpuimg_cli.model import Axis, Spec, World
from tests.cli.conftest import here  # noqa: F401
from tests.formats.helpers import noise

pytestmark = pytest.mark.usefixtures("here")

BOX = 7, 4, 20, 10
IMAGE = noise((30, 40), "uint16")
PIXELS = np.array([[0, 0], [19, 9], [3, 8]])
SKY = {"CTYPE1": "RA---TAN", "CTYPE2": "DEC--TAN", "CRVAL1": 150, "CRVAL2": 20, "CRPIX1": 4.5, "CRPIX2": 3}
SKY |= {"CDELT1": -0.01, "CDELT2": 0.01, "PC1_2": 0.1}


def described(name):
    return formats.inspect(Path(name)).spec


def of_fits(image=IMAGE, **cards):
    fits.writeto("a.fits", image, fits.Header(cards))
    return described("a.fits")


def written(spec, name="out.fits"):
    with formats.writer(Path(name), spec) as add:
        for _ in range(spec.planes):
            add(np.zeros(spec.plane_shape, spec.dtype))
    return name


def assert_same_sky(before, after, corner=BOX[:2]):
    expected = before.all_pix2world(PIXELS + corner, 0)
    np.testing.assert_allclose(after.all_pix2world(PIXELS, 0), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ["out.fits", "out.fits.fz"])
def test_every_wcs_moves(name):
    spec = of_fits(**SKY, CTYPE1A="X", CTYPE2A="Y", CDELT1A=2.0, CRPIX2A=5.0, LTV1=10.0)
    spec = spec.cropped(2, 3, 30, 20).cropped(5, 1, 20, 10)
    header = fits.getheader(written(spec, name), -1)
    for key in " A":
        assert_same_sky(WCS(fits.getheader("a.fits"), key=key), WCS(header, key=key))
    assert (header["LTV1"], header["LTV2"]) == (3, -4)
    assert described(name).world == spec.world


def test_distortions_move():
    wcs, random = WCS(fits.Header(SKY | {"CTYPE1": "RA---TAN-SIP", "CTYPE2": "DEC--TAN-SIP"})), np.random
    wcs.sip = Sip(*random.default_rng(0).normal(0, 1e-3, (2, 3, 3)), None, None, wcs.wcs.crpix)
    tables = random.default_rng(1).random((4, 9, 11), np.float32)
    wcs.cpdis1, wcs.cpdis2, wcs.det2im1, wcs.det2im2 = (
        DistortionLookupTable(table, (1, 1), (1, 1), (4, 4)) for table in tables
    )
    units = wcs.to_fits(relax=True)
    units[0].data = IMAGE
    units.writeto("a.fits")
    with fits.open("a.fits") as old, fits.open(written(described("a.fits").cropped(*BOX))) as new:
        assert_same_sky(WCS(old[0].header, old), WCS(new[0].header, new))


def test_a_plate_of_the_sky_survey_moves():
    plate = {"PLTRAH": 10, "PLTRAM": 0, "PLTRAS": 0.0, "PLTDECSN": "+", "PLTDECD": 20, "PLTDECM": 0}
    plate |= {"PLTDECS": 0.0, "XPIXELSZ": 25.0, "YPIXELSZ": 25.0, "CNPIX1": 5000, "CNPIX2": 6000}
    plate |= {f"PPO{n}": 175e3 * (n % 3 == 0) for n in range(1, 7)}
    plate |= {f"AMD{axis}{n}": {1: 67.0, 4: 1e-4}.get(n, 0.0) for axis in "XY" for n in range(1, 14)}
    header = fits.getheader(written(of_fits(**plate).cropped(*BOX)))
    assert_same_sky(WCS(fits.getheader("a.fits"), fix=False), WCS(header, fix=False))
    assert (header["CNPIX1"], header["CNPIX2"]) == (5007, 6004)


def test_sections_are_cut():
    spec = of_fits(DATASEC="[10:36,1:30]", BIASSEC="[37:40,1:30]", TRIMSEC=3, CCDSEC="[1:27,1:30]", IMAGEW=40)
    header = fits.getheader(written(spec.cropped(*BOX)))
    assert {key: header[key] for key in header if key.endswith("SEC")} == {"DATASEC": "[3:20,1:10]"}
    assert header["IMAGEW"] == 20 and "CRPIX1" not in header


@pytest.mark.parametrize(
    ("indices", "left"), [([0], ["FREQ"]), ([1], ["STOKES"]), ([1, 0], []), ([0, 0], [])]
)
@pytest.mark.parametrize("matrix", ["PC{}_{}", "CD{}_{}"])
def test_a_cube_loses_an_axis(indices, left, matrix):
    cards = {"WCSAXES": 4} | {key: value for key, value in SKY.items() if key != "PC1_2"}
    cards |= {"CTYPE3": "FREQ", "CUNIT3": "Hz", "CRVAL3": 1e9, "CTYPE4": "STOKES", "CRVAL4": 2, "PV4_1": 0}
    cards |= {matrix.format(i, j): i * (i == j) for i in range(1, 5) for j in range(1, 5)}
    spec = of_fits(
        noise((2, 3, 4, 5)), **{k: v for k, v in cards.items() if "CD" not in matrix or "DELT" not in k}
    )
    for index in indices:
        spec = spec.without(index)
    old, new = WCS(fits.getheader("a.fits")), WCS(fits.getheader(written(spec)))
    assert list(new.wcs.ctype)[2:] == left
    assert_same_sky(old.celestial, new.celestial, (0, 0))
    for kind in left:
        kept = old.sub([list(old.wcs.ctype).index(kind) + 1])
        assert new.sub([3]).wcs_pix2world([[1]], 0) == kept.wcs_pix2world([[1]], 0)
    assert described("out.fits").axes == spec.axes


def test_a_latitude_that_is_left_alone_is_linear():
    spec = of_fits(noise((2, 3, 4)), CTYPE1="FREQ", CTYPE2="GLAT-CAR", CTYPE3="GLON-CAR")
    assert list(WCS(fits.getheader(written(spec.without(0)))).wcs.ctype) == ["FREQ", "GLAT"]


def test_malformed_cards_fail_no_part():
    spec = of_fits(noise((2, 30, 40)), CRPIX1="x", CNPIX1="x", WCSAXES="x", CTYPE3=1, CTYPE1=True, LTV1=False)
    assert described(written(spec.without(0).cropped(*BOX))).shape == (10, 20)


@pytest.mark.parametrize(
    ("tags", "key", "expected"),
    [
        ({33550: (2, 3, 0), 33922: (0, 0, 0, 100, 900, 0)}, "ModelTiepointTag", (0, 0, 0, 114, 888, 0)),
        (
            {34264: (2, 1, 0, 100, 1, -3, 0, 900, *[0] * 7, 1)},
            "ModelTransformationTag",
            (2, 1, 0, 118, 1, -3, 0, 895, *[0] * 7, 1),
        ),
    ],
)
def test_a_map_moves(tags, key, expected):
    tifffile.imwrite("a.tif", IMAGE, extratags=[(code, "d", len(each), each) for code, each in tags.items()])
    with tifffile.TiffFile(written(described("a.tif").cropped(*BOX), "out.tif")) as tiff:
        assert tiff.pages.first.tags[key].value == expected


@pytest.mark.parametrize(("unit", "expected"), [("um", (103.5, 202)), ("", None)])
def test_a_stage_moves_if_the_pixels_have_a_size_on_it(unit, expected):
    spec = replace(
        Spec.of_plane((30, 40), "uint8").spaced(0.5, 0.5, "um"), world=World("stage", unit, (100, 200))
    )
    world = described(written(spec.cropped(*BOX), "out.ome.tif")).world
    assert (world and world.position) == expected


def test_a_scan_moves_and_loses_its_slices():
    world = World("LPS", "mm", (1, 2, 3), (0, 0, 0), ((1, 0, 0), (0, 1, 0), (0, 0, 5)))
    spec = Spec((Axis("z", 3), Axis("y", 30), Axis("x", 40)), "int16", world=world).cropped(*BOX)
    assert spec.world == replace(world, pixel=(-7, -4, 0))
    assert spec.without(0).world == replace(world, pixel=(-7, -4), steps=world.steps[:2])


@pytest.mark.parametrize("index", range(3))
def test_a_hyperstack_loses_an_axis(index):
    tables = list(noise((2, 3, 256)))
    about = {"axes": "TZCYX", "mode": "composite", "LUTs": tables, "Labels": ["dna", "actin"] * 12}
    tifffile.imwrite("a.tif", noise((3, 4, 2, 5, 6)), imagej=True, metadata=about)
    spec = described("a.tif").without(index)
    for name in "out.ome.tif", "out.tif":
        assert (described(written(spec, name)).axes, described(name).channel_names) == (
            spec.axes,
            ("dna", "actin") if index < 2 else (),
        )
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.series[0].axes == "TZCYX".replace("TZC"[index], "")
        assert [key in tiff.imagej_metadata for key in ("LUTs", "Labels", "mode")] == [index < 2] * 3
    for name in "out.png", "out.fits", "out.npy", "out.tif":
        assert described(written(spec.without(0).without(0), name)).shape == (5, 6)
