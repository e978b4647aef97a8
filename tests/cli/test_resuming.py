"""Broken runs, and `--skip-existing` after them."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

import gpuimg_cli
from gpuimg_cli.formats import atomic

from ..conformance.images import noise
from .conftest import contents, files, gpuimg
from .test_folders import tree
from .test_process import posix

LABEL = "label in {0}/images --threshold 250 --table {0}/t.csv --summary {0}/s.csv"

#: The command in a process that stops for good in the middle of its fifth image.
STUCK = """
import contextlib, itertools, pathlib, threading, time
from gpuimg_cli.__main__ import main
from gpuimg_cli.formats import atomic

replacing, count, one_at_a_time = atomic.replacing, itertools.count(1), threading.Lock()

@contextlib.contextmanager
def stuck(path):
    with one_at_a_time if path.suffix == ".npy" else contextlib.nullcontext(), replacing(path) as file:
        if path.suffix == ".npy" and next(count) == 5:
            file.write(b"half")
            file.flush()
            pathlib.Path("stuck").touch()
            time.sleep(600)
        yield file

atomic.replacing = stuck
main()
"""


def hidden(folder):
    return [name for name in files(Path(folder)) if Path(name).name.startswith(".")]


def on_a_small_disk(words, size):
    """A write beyond `size` bytes of a file fails half-way, as it does on a full disk."""
    import resource

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    command = [sys.executable, "-B", "-m", "gpuimg_cli", *words.split(), "--cpu", "--quiet"]
    done = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True, timeout=120)
    assert done.returncode == 1, done.stderr
    return done.stderr


@posix
def test_a_killed_batch_ends_as_an_unbroken_one():
    for number in range(9):
        gpuimg_cli.write(f"in/{number}.npy", noise((12, 20), "uint8", number))
    Path("in/2.npy").write_bytes(b"damaged")
    inputs = contents("in")
    gpuimg(LABEL.format("whole"), 1)

    words = [*LABEL.format("broken").split(), "--cpu", "--jobs", "1"]
    with subprocess.Popen([sys.executable, "-c", STUCK, *words]) as process:
        try:
            while not Path("stuck").exists():
                assert process.poll() is None
                time.sleep(0.01)
            in_use = hidden("broken")
            gpuimg("convert in.png broken/images/in.png --summary broken/other.csv --skip-existing")
            assert len(in_use) == 3 and hidden("broken") == in_use
        finally:
            process.kill()
    Path("broken/images/in.png").unlink()
    Path("broken/other.csv").unlink()

    left = {name: data for name, data in contents("broken").items() if name not in in_use}
    assert len(left) == 4 and left.items() <= contents("whole").items()
    stamps = {name: Path("broken", name).stat().st_ino for name in left}
    assert "Kept 4 existing outputs" in gpuimg(LABEL.format("broken") + " --skip-existing", 1).stderr
    assert contents("broken") == contents("whole") and contents("in") == inputs
    assert {name: Path("broken", name).stat().st_ino for name in left} == stamps


@posix
def test_a_full_disk_leaves_no_part_of_an_image_in_any_format():
    suffixes = ("png", "jpg", "tif", "npy", "fits", "fits.gz", "bmp", "webp", "pgm")
    for suffix in suffixes:
        gpuimg_cli.write(f"in/large.{suffix}", noise((150, 150), "uint8"))
    tree("in/small.png")
    gpuimg("convert in whole --summary whole/s.csv")
    errors = on_a_small_disk("convert in broken --summary broken/s.csv", 4000)
    assert [errors.count(f"broken/large.{suffix}: cannot be written") for suffix in suffixes] == [1] * 9, (
        errors
    )
    assert files(Path("broken")) == ["s.csv", "small.png"]
    gpuimg("convert in broken --summary broken/s.csv --skip-existing")
    assert contents("broken") == contents("whole")


@posix
def test_a_full_disk_leaves_the_old_table():
    np.save("in.npy", noise((99, 99), "uint8"))
    Path("t.csv").write_text("old")
    errors = on_a_small_disk("label in.npy null: --threshold 240 --table t.csv --summary s.csv", 4000)
    assert errors.startswith("Error: t.csv: cannot be written") and errors.count("\n") == 1
    assert files(Path()) == ["in.npy", "in.png", "t.csv"] and Path("t.csv").read_text() == "old"


def test_without_tables_a_finished_input_is_not_read():
    tree("in/a.png", "in/b.png", "in/c.png")
    gpuimg("median in out")
    whole = contents("out")
    Path("in/a.png").write_text("no longer an image")
    Path("out/b.png").unlink()
    Path("out/c.png").write_bytes(b"")
    assert "Kept 1 existing output." in gpuimg("median in out --skip-existing").stderr
    assert "Kept 3 existing outputs." in gpuimg("median in out --skip-existing --benchmark").stderr
    assert contents("out") == whole


def test_a_folder_that_is_converted_into_itself_resumes():
    tree("in/a.png", "in/b.png")
    gpuimg("convert in/a.png in/a.tif")
    gpuimg("convert in in --format tif --skip-existing --summary s.csv")
    assert files(Path("in")) == ["a.png", "a.tif", "b.png", "b.tif"]
    assert ".tif" not in Path("s.csv").read_text()
    assert "both an input and an output" in gpuimg("convert in in --skip-existing", 2).stderr


def test_only_our_own_leftovers_are_cleared():
    others = ["out/.gpuimg-notes.tmp", "out/.hidden", "out/a.tmp"]
    tree(*others, "out/deep/.gpuimg-0123456789abcdef.tmp", "in/deep/a.png")
    gpuimg("convert in.png in out --recursive --skip-existing")
    assert files(Path("out")) == sorted([*(name[4:] for name in others), "deep/a.png", "in.png"])


@posix
def test_a_file_that_is_cleared_before_its_lock_is_made_anew(monkeypatch):
    import fcntl

    flock = fcntl.flock

    def late(*args):
        monkeypatch.setattr(fcntl, "flock", flock)
        atomic.clear_leftovers("out")
        assert not os.listdir("out")  # noqa: PTH208
        flock(*args)

    monkeypatch.setattr(fcntl, "flock", late)
    with atomic.replacing(Path("out/a")) as file:
        file.write(b"whole")
    assert contents("out") == {"a": b"whole"}
