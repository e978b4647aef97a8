"""A wildcard or a slip names an original as an output, and its bytes survive."""

import errno
import os
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from PIL import Image

import gpuimg_cli

from ..conformance import median
from ..conformance.images import noise
from .conftest import contents, files, gpuimg
from .test_process import posix


def original(name, seed=1):
    """As another program writes it. Gives its bytes."""
    path, image = Path(name), noise((12, 20), "uint8", seed)
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    save = {".fit": fits.writeto, ".tif": tifffile.imwrite, ".npy": np.save}.get(path.suffix)
    save(path, image) if save else Image.fromarray(image).save(path)
    return path.read_bytes()


def backups():
    return {name: data for name, data in contents(".").items() if name.endswith("~")}


@pytest.mark.parametrize("name", ["b.fit", "b.tif", "b.npy", "b.png", "b.jpg", "b.bmp", "other/in.png"])
def test_an_original_is_kept_and_even_quiet_says_so(name):
    old = original(name)
    assert f"kept as {name}~" in gpuimg(f"median in.png {name} --quiet").stderr
    assert backups() == {f"{name}~": old} and Path(name).read_bytes() != old


@pytest.mark.parametrize("links", [True, False])
def test_no_backup_takes_the_place_of_another(monkeypatch, links):
    def unsupported(*args, **options):
        raise OSError(errno.EPERM, "no hard links here")

    if not links:
        monkeypatch.setattr(os, "link", unsupported)
    old = []
    for seed, name in [(1, "b.tif~"), (2, "b.tif.~2~"), (1, "b.tif~"), (3, "b.tif.~3~")]:
        old.append((name, original("b.tif", seed)))
        os.utime("b.tif", (1e9, 1e9))
        assert f"kept as {name}." in gpuimg("median in.png b.tif").stderr
        assert Path(name).stat().st_mtime == 1e9
    assert backups() == dict(old) and len(files(Path())) == 5


def test_a_failure_changes_nothing(monkeypatch):
    original("b.tif")
    Path("t.csv").write_text("notes")
    Path("cut.png").write_bytes(Path("in.png").read_bytes()[:-40])
    before = contents(".")
    gpuimg("median cut.png b.tif", 1)

    def refused(self, target):
        assert Path(f"{target}~").read_bytes() == Path(target).read_bytes()  # so a kill here loses nothing
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(Path, "replace", refused)
    assert "kept as" not in gpuimg("label in.png b.tif --table t.csv", 1).stderr
    assert contents(".") == before


@posix
def test_a_link_is_kept_as_a_link_and_is_no_backup():
    old = original("a.tif")
    Path("b.tif").symlink_to("a.tif")
    Path("b.tif~").symlink_to("b.tif")
    gpuimg("median in.png b.tif")
    assert Path("b.tif.~2~").readlink() == Path("a.tif") and Path("a.tif").read_bytes() == old


def test_what_needs_no_backup():
    Path("empty.png").touch()
    original("out/in.png")
    for words in ("empty.png", "out", "same.npy", "same.npy"):
        assert gpuimg(f"median in.png {words} --quiet").stderr == ""
    assert backups() == {}


@pytest.mark.parametrize("name", ["b.tif", "b.png", "b.fits"])
def test_a_marked_result_is_kept_only_from_other_operations(name):
    for size in (3, 5):
        gpuimg(f"median in.png {name} --size {size}")
    assert backups() == {}
    old = Path(name).read_bytes()
    gpuimg(f"run in.png {name} 'median | median'")
    assert backups() == {f"{name}~": old}


def test_each_series_has_a_backup():
    image = noise((12, 20), "uint8")
    fits.HDUList([fits.PrimaryHDU(image), fits.ImageHDU(image)]).writeto("a.fit")
    old = original("b_1.tif")
    assert "b_1.tif~" in gpuimg("median a.fit b.tif --hdu all").stderr
    assert backups() == {"b_1.tif~": old}
    np.testing.assert_array_equal(gpuimg_cli.read("b_1.tif"), median.reference(image))


def test_an_original_among_the_inputs_is_kept_when_a_folder_resumes_into_itself():
    original("in/a.png", 1)
    old = original("in/a.tif", 2)
    gpuimg("convert in in --format tif --skip-existing --summary s.csv")
    assert backups() == {"in/a.tif~": old}


@pytest.mark.parametrize("option", ["--table", "--summary", "--benchmark-json"])
@pytest.mark.parametrize("old", ["file,plane,dose\na,0,1\n", '{\n  "dose": 1\n}\n', "\n"])
def test_a_file_that_is_no_such_report_is_kept(option, old):
    Path("notes").write_bytes(old.encode())
    assert "kept as notes~" in gpuimg(f"label in.png null: {option} notes --quiet").stderr
    assert gpuimg(f"label in.png null: {option} notes --quiet --threshold 9").stderr == ""
    assert backups() == {"notes~": old.encode()}
