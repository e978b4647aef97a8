"""`project` and `combine`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal

from gpuimg_cli import describe, read, write

from ..conformance.images import noise
from .conftest import gpuimg, rows
from .fields import FIND, column, field, means, objects, ome

STACK = np.array([field(seed, (10, 12)) for seed in range(4)])


def test_a_projection_keeps_the_other_axes(backend):
    ome("f.ome.tif", STACK, "ZCYX")
    gpuimg(f"project f.ome.tif out.tif --backend {backend}")
    assert_array_equal(read("out.tif"), STACK.max(0), strict=True)
    assert describe("out.tif")["channel_names"] == describe("f.ome.tif")["channel_names"]
    gpuimg(f"run f.ome.tif out.tif 'project sum --axis channel | project median' --backend {backend}")
    assert_array_equal(read("out.tif"), np.median(STACK.sum(1), 0))


def test_steps_before_and_after_a_projection(backend):
    ome("f.ome.tif", STACK, "ZCYX")
    steps = 'p = rna | calc "v + z" | project mean; rna | calc "v - p"'
    gpuimg(f"run f.ome.tif out.tif '{steps}' --backend {backend}")
    assert_allclose(read("out.tif"), STACK[:, 2] - STACK[:, 2].mean(0) - 1.5)


@pytest.mark.parametrize("steps", [f"dna | project | {FIND}", "dna | threshold 1000 | project | label"])
def test_objects_of_a_projection_are_measured_in_projections(steps):
    ome("f.ome.tif", stack := np.array([field(0), field(0) // 3 + field(1) // 4]), "ZCYX")
    gpuimg(f"run f.ome.tif out.png '{steps}' --table t.csv --measure rna --render boxes")
    labels = objects(stack[:, 0].max(0))
    assert_allclose(column("t.csv", "mean"), means(stack[:, 0].max(0), labels))
    assert_allclose(column("t.csv", "mean_rna"), means(stack[:, 2].max(0), labels))


def test_a_further_stack_is_projected():
    write("f.tif", STACK[0, 0])
    np.save("darks.npy", STACK[:, 1])
    gpuimg("run f.tif out.tif 'dark = darks | project median; calc \"v - dark\"' --with darks=darks.npy")
    assert_array_equal(read("out.tif"), STACK[0, 0] - np.median(STACK[:, 1], 0))


@pytest.mark.parametrize("suffix", ["fits", "tif", "npy", "png"])
def test_files_are_combined_band_by_band(backend, suffix, monkeypatch):
    monkeypatch.setattr("gpuimg_cli.formats.bands.BAND_BYTES", 300)
    for number, frame in enumerate(STACK[:, 0]):
        write(f"in/{number}.{suffix}", frame)
    gpuimg(f"combine in out.tif --backend {backend} --summary s.csv")
    assert_array_equal(read("out.tif"), np.median(STACK[:, 0], 0).astype("float32"), strict=True)
    assert describe("out.tif")["made_by"].endswith(": combine") and len(rows("s.csv")) == 1


def test_frames_of_several_types_planes_and_colours():
    write("a/1.png", first := noise((6, 7, 3), "uint8"))
    write("a/2.tif", second := noise((6, 7, 3), "int16"))
    gpuimg("combine a out.tif --method max")
    assert_array_equal(read("out.tif"), np.maximum(first, second), strict=True)
    for number, channel in np.ndindex(4, 3):
        write(f"b/{number}_w{channel}.tif", STACK[number, channel])
    gpuimg("combine b out.tif --method mean --match '{well}_{channel}.tif'")
    assert_array_equal(read("out.tif"), STACK.mean(0))
    gpuimg("combine b out.tif --method min --match '{well}_{channel}.tif' --channel w1")
    assert_array_equal(read("out.tif"), STACK[:, 1].min(0))


def test_the_first_header_is_kept_and_an_original_is_not_lost():
    for name, frame in zip("abc", STACK[:, 0], strict=False):
        fits.writeto(f"{name}.fits", frame, fits.Header({"OBJECT": name}))
    assert "c.fits~" in gpuimg("combine a.fits b.fits c.fits").stderr
    assert fits.getheader("c.fits")["OBJECT"] == "a" and fits.getheader("c.fits~")["OBJECT"] == "c"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("combine in out/", 2, "Name a file as OUTPUT"),
        ("combine in in/0.tif", 2, "both an input and an output"),
        ("combine in out.tif --method avg", 2, "--method must be"),
        ("combine in in.png out.tif", 1, "in.png"),
        ("combine in missing.tif out.tif", 1, "missing.tif: no such file"),
        ("run in out 'median | combine'", 2, "is no step"),
        ("project in.png out.tif", 1, "needs a stack"),
    ],
)
def test_mistakes(words, status, message):
    for number in range(2):
        write(f"in/{number}.tif", STACK[number, 0])
    assert message in gpuimg(words, status).stderr
    assert not Path("out.tif").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the peak from /proc")
def test_memory_does_not_grow_with_the_number_of_files():
    def peak(count):
        Path(str(count)).mkdir()
        for number in range(count):
            Path(f"{count}/{number}.fits").hardlink_to("frame.fits")
        code = (
            "import sys; from gpuimg_cli import cli; from gpuimg_cli.formats import bands\n"
            "bands.BAND_BYTES = 4 << 20\n"
            "cli.gpuimg(sys.argv[1:], standalone_mode=False); print(open('/proc/self/status').read())"
        )
        words = sys.executable, "-c", code, "combine", str(count), "out.fits", "--method", "max"
        return int(subprocess.check_output(words, text=True).split("VmHWM:")[1].split()[0])

    write("frame.fits", noise((512, 512), "uint16"))
    assert peak(400) < peak(40) + 40_000  # kB; the frames have 180,000 more


@pytest.mark.parametrize("method", ["mean", "min"])
@pytest.mark.parametrize(
    ("step", "value"), [("calc v --type int16", 7), ("threshold 5", 1), ("label --threshold 5", 1)]
)
@pytest.mark.parametrize("void", [-99, np.nan])
def test_no_data_stays_out_of_the_projection_of_an_integer_result(backend, method, step, value, void):
    stack = np.full((5, 6, 7), 7, "int16" if void == -99 else "float32")
    stack[:, 0, 0] = stack[1, 2, 3] = void
    tifffile.imwrite("s.tif", stack, photometric="minisblack", extratags=[(42113, "s", 0, str(void))])
    gpuimg(f"run s.tif o.npy '{step} | project {method}' --summary s.csv --backend {backend}")
    gpuimg(f"run s.tif planes.npy '{step}'")
    if method == "min":
        assert_array_equal(read("o.npy"), read("planes.npy")[0], strict=True)
    else:
        assert_array_equal(read("o.npy").ravel(), [np.nan] + [value] * 41)
    assert rows("s.csv")[0]["pixels"] == "41"


def test_a_formula_without_its_input_keeps_the_crop_the_projection_and_the_channel():
    stack = np.stack([field(0), field(1)])
    ome("s.ome.tif", stack, "ZCYX")
    gpuimg("run s.ome.tif out/a.npy 'crop 1,2,5,4 | project max | calc dna-rna'")
    top = 1.0 * stack.max(0)[:, 2:6, 1:6]
    assert_array_equal(read("out/a.npy"), top[0] - top[2])
    gpuimg("calc s.ome.tif out/b.npy --channel rna --with w=s.ome.tif --formula w*2")
    assert_array_equal(read("out/b.npy"), 2.0 * stack[:, 2])
    gpuimg("run s.ome.tif out/c.npy 'top = project max; top | calc top-input'")
    assert_array_equal(read("out/c.npy"), 1.0 * stack.max(0) - stack)


def test_the_third_axis_of_a_cube_counts_its_slices():
    fits.writeto("cube.fits", np.zeros((3, 4, 5), "float32"), fits.Header({"CTYPE3": "FREQ"}))
    gpuimg("calc cube.fits o.fits --formula v+z --summary s.csv --columns axes")
    assert [(row["slice"], row["mean"]) for row in rows("s.csv")] == [(z, z) for z in "012"]


def test_combine_names_its_files_once_and_asks_for_no_folder():
    for name in "a.fits", "b.fits":
        fits.HDUList([fits.PrimaryHDU(STACK[0, 0]), fits.ImageHDU(STACK[0, 1])]).writeto(name)
    assert gpuimg("combine a.fits b.fits c.fits").stderr.count("a.fits") == 1
    assert "Name a file as OUTPUT" in gpuimg("combine a.fits b.fits master", 2).stderr
