import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from pydicom import Dataset, FileMetaDataset, uid

import gpuimg_cli

from ..conformance import median
from ..conformance.images import noise
from .conftest import files, gpuimg


def tree(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy("in.png", name)


def dicom(path, values, photometric="MONOCHROME2"):
    """With the window 40,400 first."""
    data = Dataset()
    data.file_meta = FileMetaDataset()
    data.SOPClassUID = uid.SecondaryCaptureImageStorage
    data.set_pixel_data(values, photometric, 16)
    data.WindowCenter, data.WindowWidth = [40, 500], [400, 2000]
    data.save_as(path, enforce_file_format=True)


def test_mixed_sizes_types_and_formats(backend):
    kinds = [("png", "uint8", (3,)), ("PNG", "uint16", ()), ("tif", "float32", ()), ("npy", "int16", (3,))]
    images = {
        f"{number:02}.{suffix}": noise((2 + number, 19 - number, *channels), dtype, number)
        for number, (suffix, dtype, channels) in enumerate(kinds * 4)
    }
    for name, image in images.items():
        gpuimg_cli.write(f"in/{name}", image)
    gpuimg(f"median in out --backend {backend} --jobs 2")
    assert files(Path("out")) == list(images)
    for name, image in images.items():
        np.testing.assert_array_equal(gpuimg_cli.read(f"out/{name}"), median.reference(image), strict=True)


@pytest.mark.parametrize(
    ("words", "written"),
    [
        ("in.png out/", ["in.png"]),
        ("in.png in/a.png out", ["a.png", "in.png"]),
        ("in out", ["a.png", "b.v2.png"]),
        ("in out --format .tif", ["a.tif", "b.v2.tif"]),
        ("in out --recursive --format jpg", ["a.jpg", "b.v2.jpg", "deep/er/a.jpg"]),
        ("in/notes.txt out/", ["notes.txt.tif"]),
    ],
)
def test_names_of_outputs(words, written):
    tree("in/a.png", "in/b.v2.png", "in/.hidden.png", "in/notes.txt", "in/deep/er/a.png", "in/.git/a.png")
    gpuimg(f"convert {words}")
    assert files(Path("out")) == written


@pytest.mark.parametrize(
    ("options", "written"),
    [
        ("", ["1.2.840.7.tif", "IM0001.tif", "a b.PNG", "ct.v2.tif", "sky.v2.FITS.gz", "細胞.png"]),
        ("--format npy", ["1.2.840.7.npy", "IM0001.npy", "a b.npy", "ct.v2.npy", "sky.v2.npy", "細胞.npy"]),
    ],
)
def test_names_that_scanners_and_telescopes_give(options, written):
    image = noise((4, 6), "uint16")
    for name in ("a b.PNG", "sky.v2.FITS.gz", "細胞.png"):
        gpuimg_cli.write(f"in/{name}", image)
    for name in ("1.2.840.7", "IM0001", "ct.v2.DCM"):
        dicom(f"in/{name}", image)
    Path("in/README").write_text("no image")
    assert "Passed over 1 file" in gpuimg(f"convert in out {options}").stderr
    assert files(Path("out")) == written
    for name in written:
        np.testing.assert_array_equal(gpuimg_cli.read(f"out/{name}"), image)


def test_two_inputs_with_one_output_by_their_endings_or_a_link(here):
    tree("a/ct.dcm", "a/ct.tif", "b/m.fits", "b/m.fits.gz", "c/x/a.png", "c/y/a.png")
    Path("out/x").mkdir(parents=True)
    Path("out/y").symlink_to("x")
    for words in ("a out", "b out --format png", "c out --recursive", "in.png ./in.png out"):
        assert "would both be written" in gpuimg(f"convert {words} --skip-existing", 2).stderr
    assert files(Path("out")) == []


def test_each_damaged_file_is_named_with_its_cause_and_the_good_ones_are_written():
    image, suffixes = noise((40, 50), "uint8"), ("bmp", "fits", "fits.gz", "jpg", "npy", "png", "tif")
    for suffix in suffixes:
        gpuimg_cli.write(f"in/good.{suffix}", image)
    dicom("in/good.ct", image.astype(np.uint16))
    for good in list(Path("in").iterdir()):
        good.with_name(good.name.replace("good", "cut")).write_bytes(good.read_bytes()[:1500])
    *errors, total = gpuimg("convert in out --quiet", 1).stderr.splitlines()
    assert [line.split(": ")[1] for line in errors] == sorted(f"in/cut.{end}" for end in (*suffixes, "ct"))
    assert all("cut off" in line or "damaged" in line for line in errors), errors
    assert total == "Error: 8 of 16 files failed."
    assert files(Path("out")) == sorted(f"good.{end}" for end in (*suffixes, "ct.tif"))


def test_what_is_passed_over_is_counted():
    tree("in/a.png", "in/.hidden.png", "in/notes.txt", "in/deep/a.png")
    notices = gpuimg("convert in out").stderr
    assert "Passed over 2 files" in notices and "Passed over 1 folder" in notices


def test_a_second_run_reads_neither_its_own_outputs_nor_a_loop_of_links():
    tree("in/a.png")
    Path("in/loop").symlink_to(".")
    for _ in range(2):
        gpuimg("convert in in/out --recursive")
    assert files(Path("in/out")) == ["a.png"]


def test_a_folder_is_taken_in_its_own_place_however_many_links_lead_to_it():
    tree("in/a/a.png", "in/b/b.png", "in/c/deep/c.png", "more/m.png")
    for name in "abc":
        for other in ("a", "b", "c/deep", "../more"):
            Path("in", name, f"0-{Path(other).name}").symlink_to(f"../{other}")
    assert "Passed over 12 links" in gpuimg("convert in more out --recursive").stderr
    assert files(Path("out")) == ["a/a.png", "b/b.png", "c/deep/c.png", "m.png"]


def test_a_folder_with_no_place_of_its_own_is_taken_under_its_first_link():
    tree("far/f.png", "far/deep/d.png", "in/.store/s.png")
    for link, folder in {"in/a": "far/deep", "in/b": "far", "in/c": "far", "in/d": "in/.store"}.items():
        Path(link).symlink_to(Path(folder).absolute())
    Path("far/back").symlink_to("../in")
    gpuimg("convert in out --recursive")
    assert files(Path("out")) == ["a/d.png", "b/f.png", "d/s.png"]


def test_clashes_are_refused_before_any_work(here):
    tree("in/a.png", "in/a.jpg", "other/a.png")
    Path("link").symlink_to("in")
    before = files(here)
    assert "would both be written" in gpuimg("convert in out --format tif", 2).stderr
    assert "would both be written" in gpuimg("convert in other out", 2).stderr
    assert "both an input and an output" in gpuimg("convert in link", 2).stderr
    assert files(here) == before


def test_a_folder_with_no_images():
    tree("in/deep/a.png")
    assert "no images; add --recursive" in gpuimg("convert in out", 1).stderr


def test_one_bad_file_does_not_stop_a_batch(backend):
    tree("in/a.png", "in/c.png")
    Path("in/b.png").write_bytes(Path("in.png").read_bytes()[:-40])
    result = gpuimg(f"label in out --backend {backend} --quiet", 1)
    assert [line.split(":")[0] for line in result.stdout.splitlines()] == ["in/a.png", "in/c.png"]
    assert "in/b.png" in result.stderr and "1 of 3 files failed" in result.stderr
    assert files(Path("out")) == ["a.png", "c.png"]


def test_odd_names_stay_on_one_line():
    names = ["größe 細胞.png", "two\nlines.png", os.fsdecode(b"latin\xe9.png")]
    tree(*(f"in/{name}" for name in names))
    lines = gpuimg("label in out").stdout.splitlines()
    assert len(lines) == 3 and lines[0].startswith("in/größe 細胞.png: ")
    assert files(Path("out")) == sorted(names)


def test_a_folder_that_cannot_be_read_does_not_stop_a_batch(monkeypatch):
    tree("in/a.png", "in/locked/b.png")
    scandir = os.scandir

    def guarded(path):
        if Path(path).name == "locked":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr("os.scandir", guarded)
    assert "in/locked: permission denied" in gpuimg("convert in out --recursive", 1).stderr
    assert files(Path("out")) == ["a.png"]
