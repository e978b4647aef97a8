import json
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage

import gpuimg_cli

from ..conformance import laplace
from ..conformance.images import noise
from ..operations import OPERATIONS
from .conftest import files, gpuimg


def pixels(path):
    return np.asarray(Image.open(path))


@pytest.mark.parametrize("name", OPERATIONS)
def test_a_data_file_has_the_functions_result(name):
    gpuimg(f"{name} in.png out.tif --cpu")
    expected = getattr(gpuimg_cli, OPERATIONS[name].identifier)(pixels("in.png"), backend="python")
    expected = expected * np.uint8(255) if expected.dtype == bool else expected
    np.testing.assert_array_equal(tifffile.imread("out.tif"), expected, strict=True)


@pytest.mark.parametrize(
    "words",
    [
        "mask",
        "mask --mode binary",
        "laplace",
        "gradient",
        "watershed",
        "label",
        "label --render boxes",
        "convert",
    ],
)
def test_every_backend_draws_the_same_picture(words):
    gpuimg_cli.write("in.png", noise((26, 30), "uint8"))
    for backend in ("cuda", "multicore", "python"):
        gpuimg(f"{words} in.png {backend}.png --backend {backend}")
    assert pixels("python.png").std() > 0
    np.testing.assert_array_equal(pixels("cuda.png"), pixels("python.png"), strict=True)
    np.testing.assert_array_equal(pixels("multicore.png"), pixels("python.png"), strict=True)


def test_options_stand_anywhere():
    gpuimg("median --size 5 in.png --quiet out.png --jobs 1")
    np.testing.assert_array_equal(
        pixels("out.png"), ndimage.median_filter(pixels("in.png"), 5, mode="nearest")
    )


def test_shape_options_repeat_and_may_be_negative():
    gpuimg("mask in.png out.npy --spoke -90,3,0 --spoke 0,2,0 --center 5,5 --mode binary")
    assert np.argwhere(np.load("out.npy") == 255).tolist() == [[2, 5], [3, 5], [4, 5], [5, 5], [5, 6], [5, 7]]


def test_a_picture_of_laplace_is_its_magnitude():
    gpuimg("laplace in.png out.png")
    np.testing.assert_array_equal(pixels("out.png"), abs(laplace.reference(pixels("in.png"))).clip(0, 255))


def test_counts_go_to_stdout_and_null_writes_nothing(here):
    count = ndimage.label(pixels("in.png") > 200, np.ones((3, 3)))[1]
    assert gpuimg("label in.png null: --threshold 200").stdout == f"in.png: {count} objects\n"
    assert files(here) == ["in.png"]


def test_raw_labels_are_a_16_bit_png(backend):
    gpuimg(f"label in.png out.png --threshold 200 --render raw --backend {backend}")
    expected = ndimage.label(pixels("in.png") > 200, np.ones((3, 3)), np.uint16)[0]
    np.testing.assert_array_equal(pixels("out.png"), expected, strict=True)


def test_a_stack_is_processed_plane_by_plane(backend):
    stack = noise((3, 6, 9), "uint16")
    tifffile.imwrite("stack.tif", stack, photometric="minisblack")
    gpuimg(f"median stack.tif out.tif --backend {backend}")
    expected = ndimage.median_filter(stack, (1, 3, 3), mode="nearest")
    np.testing.assert_array_equal(tifffile.imread("out.tif"), expected)
    assert "stack.tif, plane 2: " in gpuimg("label stack.tif null:").stdout


def test_notices_and_quiet():
    np.save("real.npy", noise((9, 9), "float32"))
    assert "stretched" in gpuimg("convert real.npy out.png").stderr
    assert gpuimg("median in.png out.png --cpu").stderr.count("multicore") == 1
    assert gpuimg("median real.npy out.png --cpu --quiet").output == ""


def test_benchmark(backend):
    output = gpuimg(f"median in.png out.png --backend {backend} --benchmark --benchmark-json t.json").stdout
    figures = json.loads(Path("t.json").read_text())
    for row in (
        "backend",
        "hardware",
        "start-up",
        "compile",
        "read",
        "upload",
        "kernel",
        "download",
        "write",
    ):
        assert f"\n{row} " in f"\n{output}"
    assert (figures["backend"], figures["images"], figures["megapixels"]) == (backend, 1, 240e-6)
    assert all(
        0 < figures["seconds"][stage] < figures["seconds"]["wall"] for stage in ("read", "kernel", "write")
    )
    assert figures["images_per_second"] == pytest.approx(1 / figures["seconds"]["wall"])


def test_compare():
    lines = gpuimg("compare in.png 'median --size 5 | label --threshold 100'").stdout.splitlines()
    assert [line.split()[0] for line in lines[1:4]] == ["python", "multicore", "cuda"]
    assert lines[-1] == "The results are identical."


def test_compare_estimates_from_a_part(monkeypatch):
    monkeypatch.setattr("gpuimg_cli.cli.compare._PYTHON_SECONDS", 0)
    assert "estimated from 4x4 pixels" in gpuimg("compare in.png laplace").stdout


def test_compare_takes_a_volume(monkeypatch):
    monkeypatch.setattr("gpuimg_cli.cli.compare._PYTHON_SECONDS", 0)
    np.save("in.npy", np.arange(90, dtype="uint8").reshape(3, 5, 6))
    np.save("flat.npy", np.ones((5, 6), "uint8"))
    found = gpuimg("compare in.npy 'calc v+flat | laplace --neighbors 6' --3d --with flat=flat.npy")
    assert "estimated from 4x4x3 pixels" in found.stdout
    assert "only the first" not in found.stderr


def test_compare_sees_a_difference(monkeypatch):
    monkeypatch.setattr("gpuimg_cli.ops.median.multicore.median", lambda image, *_: image.copy())
    assert "multicore" in gpuimg("compare in.png median", status=1).stderr


def test_info():
    output = gpuimg("info").stdout
    assert np.__version__ in output and output.count("works: ") == 3


@pytest.mark.parametrize(
    ("words", "status", "cause"),
    [
        ("median missing.png out.png", 1, "missing.png: no such file"),
        ("median empty.png out.png", 1, "empty.png: the file is empty"),
        ("median text.png out.png", 1, "text.png: not an image"),
        ("median cut.png out.png", 1, "cut.png: the PNG file is"),
        ("median in.png text.png/out.png", 1, "a file is where a folder is needed"),
        ("median in.png out.png --max-pixels 100", 1, "raise --max-pixels"),
        ("median stack.npy out.png", 1, "stack.npy: PNG cannot hold its 2 planes"),
        ("laplace in.png out.png --render raw", 1, "write TIFF"),
        ("median in.png out.png --size 4", 2, "--size must be an odd number"),
        ("median in.png out.png --sise 5", 2, "--size"),
        ("median in.png", 2, "INPUT and an OUTPUT"),
        ("median in.png ''", 2, "path is empty"),
        ("median in.png out.xyz", 2, "no format that gpuimg writes"),
        ("median in.png out.png --format tif", 2, "is for folders"),
        ("median in.png ./in.png", 2, "both an input and an output"),
        ("median in.png .", 2, "both an input and an output"),
        ("median in.png cut.png text.png", 2, "need a folder"),
        ("median in.png out.png --benchmark-json in.png", 2, "no place for a report"),
        ("convert in.png out.tif --render color", 2, "The last step must be"),
        ("mask in.png out.png --render edges", 2, "The last step must be"),
        ("label in.png out.png --render colour", 2, "'colour' is not one of"),
        ("median in.png out.png --render boxes", 2, "The last step must be"),
        ("median in.png out.png --cpu --backend cuda", 2, "Give one of the two"),
        ("label in.png out.png --min-area 9 --max-area 3", 2, "--min-area"),
        ("median in.png out.png --device -1", 2, "neither a GPU's number, from 0, nor all"),
        ("median in.png out.png --device all --scheduler 127.0.0.1:0", 2, "Give one of the two"),
        ("blur in.png out.png", 2, "No such command"),
        ("compare in.png blur", 2, "is no step"),
        ("compare in.png 'median --sise 3'", 2, "In the step"),
    ],
)
def test_an_error_is_one_line_and_changes_no_file(here, words, status, cause):
    Path("empty.png").touch()
    Path("text.png").write_text("hello")
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:100])
    np.save("stack.npy", np.zeros((2, 6, 6), np.uint8))
    before = {name: Path(name).read_bytes() for name in files(here)}
    result = gpuimg(words, status)
    assert cause in result.stderr and len(result.stderr.splitlines()) == 1 and result.stdout == ""
    assert {name: Path(name).read_bytes() for name in files(here)} == before


def test_an_unwritable_folder_is_refused_before_any_work(here, monkeypatch):
    monkeypatch.setattr("os.access", lambda path, mode: False)  # root may write anywhere
    assert "cannot be written; check its permissions" in gpuimg("median in.png new/out.png", 1).stderr
    assert files(here) == ["in.png"]


@pytest.mark.parametrize("dtype", ["int16", "float32"])
def test_a_picture_of_a_mask_is_white_over_the_stretched_input(backend, dtype):
    np.save("ct.npy", np.arange(-800, 800, 4, dtype).reshape(20, 20))
    gpuimg("convert ct.npy plain.png")
    gpuimg(f"mask ct.npy out.png --ring 5,2 --backend {backend}")
    np.testing.assert_array_equal(pixels("out.png"), gpuimg_cli.mask(pixels("plain.png"), ring=(5, 2)))


def test_an_opaque_image_stays_opaque_through_laplace(backend):
    gpuimg_cli.write("in.png", np.dstack([noise((5, 5, 3), "uint8"), np.full((5, 5), 255, np.uint8)]))
    gpuimg("laplace in.png signed.tif")
    gpuimg(f"convert signed.tif out.png --backend {backend}")
    assert (pixels("out.png")[..., 3] == 255).all()


def test_a_replaced_output_keeps_its_permissions():
    Path("out.png").touch(0o600)
    gpuimg("convert in.png out.png")
    assert Path("out.png").stat().st_mode & 0o777 == 0o600 and pixels("out.png").shape == (12, 20)


def test_a_write_protected_output_is_not_replaced(monkeypatch):
    Path("out.png").write_text("precious")
    monkeypatch.setattr("os.access", lambda path, mode: Path(path).is_dir())
    assert "write-protected" in gpuimg("convert in.png out.png", 1).stderr
    assert Path("out.png").read_text() == "precious"


def test_a_working_folder_that_is_gone(here, monkeypatch):
    (here / "gone").mkdir()
    monkeypatch.chdir(here / "gone")
    (here / "gone").rmdir()
    assert "working folder has been deleted" in gpuimg(f"median {here / 'in.png'} out/", 1).stderr


def test_an_error_points_into_a_formula_on_lines_of_its_own():
    said = gpuimg("calc in.png null: --formula 'v +* 2'", 2).stderr
    assert said.splitlines()[1:] == ["    v +* 2", "       ^"]
