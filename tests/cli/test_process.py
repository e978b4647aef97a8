"""What only a whole process shows: its imports, its signals, its terminal and its caches."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import gpuimg_cli

from ..conformance import laplace
from ..conformance.images import noise
from ..conftest import CARD, needs_card
from .conftest import files
from .test_folders import tree

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")
#: The backends that compile, and that a new process has here.
compiling = pytest.mark.parametrize("name", ["multicore", pytest.param("cuda", marks=needs_card)])
FASTEST = "cuda" if CARD else "multicore"


def start(words, *flags, stderr=subprocess.PIPE, **variables):
    command = [sys.executable, *flags, "-m", "gpuimg_cli", *words.split()]
    environment = os.environ | variables
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True, env=environment)


def run(words, *flags, status=0, **variables):
    process = start(words, *flags, **variables)
    _, errors = process.communicate(timeout=120)
    assert process.returncode == status, errors
    return errors


def imports(words):
    return {line.split("|")[-1].strip().split(".")[0] for line in run(words, "-X", "importtime").splitlines()}


def test_help_imports_nothing_heavy():
    loaded = imports("--help")
    assert "click" in loaded and not loaded & {"numba", "cv2", "numpy", "imagecodecs", "tqdm"}


@pytest.mark.parametrize("words", ["--help", "run --help"])
def test_help_loads_neither_the_engine_nor_the_python_functions(words):
    parts = set(re.findall(r"gpuimg_cli\.(\w+)", run(words, "-X", "importtime")))
    assert "ops" in parts and not parts & {"api", "engine"}


@pytest.mark.parametrize("words", ["--help", "convert in.png o.png --summary s.csv"])
def test_help_and_a_run_on_a_png_load_none_of_the_extras_libraries(words):
    loaded = imports(words)
    assert "click" in loaded and not loaded & {"tensorstore", "nd2", "liffile", "czifile", "mrcfile", "arro3"}


@needs_card
def test_a_warm_start_imports_no_compiler():
    run("median in.png out.png --backend cuda")
    loaded = imports("median in.png out.png --backend cuda")
    assert "numpy" in loaded and not loaded & {"numba", "llvmlite", "cuda", "cv2", "tifffile"}


def test_with_no_gpu_only_auto_falls_back(here):
    errors = run("median in.png out.png --backend cuda", status=1, CUDA_VISIBLE_DEVICES="")
    assert errors.startswith("Error: No GPU") and "--backend multicore" in errors and errors.count("\n") == 1
    assert files(here) == ["in.png"]
    errors = run("median in.png out.png --backend auto", CUDA_VISIBLE_DEVICES="")
    assert errors.startswith("Using the multicore backend. No GPU") and errors.count("\n") == 1
    assert files(here) == ["in.png", "out.png"]


@needs_card
def test_a_gpu_with_no_compiler(here):
    Path("broken").mkdir()
    Path("broken/numba.py").write_text("raise ImportError('no libnvvm')")
    path = os.pathsep.join(["broken", os.environ.get("PYTHONPATH", "")])
    variables = {"PYTHONPATH": path, "GPUIMG_CACHE_DIR": "cache"}
    errors = run("median in.png out.png --backend cuda --quiet", status=1, **variables)
    assert 'pip install "numba-cuda[cu1' in errors and errors.count("\n") == 1
    assert not Path("out.png").exists()
    assert "Using the multicore backend" in run("median in.png out.png --backend auto", **variables)


@compiling
def test_four_cold_processes_fill_one_cache(name):
    images = [noise((9, 33), dtype) for dtype in ("uint16", "int16", "uint16", "int32")]
    for number, image in enumerate(images):
        np.save(f"{number}.npy", image)
    for state in ("cold", "warm"):
        commands = [f"laplace {number}.npy {state}/ --backend {name}" for number in range(4)]
        processes = [start(words, GPUIMG_CACHE_DIR="cache") for words in commands]
        notices = "".join(process.communicate(timeout=120)[1] for process in processes)
        assert [process.returncode for process in processes] == [0] * 4, notices
        assert ("Compiling" in notices) == (state == "cold")
        for number, image in enumerate(images):
            np.testing.assert_array_equal(np.load(f"{state}/{number}.npy"), laplace.reference(image))


@compiling
def test_a_home_that_cannot_be_written_only_costs_compile_time(name):
    image = noise((9, 33), "uint16")
    np.save("in.npy", image)
    home = str(Path("in.png").absolute())  # under a file, not even root can write
    run(f"laplace in.npy out.npy --backend {name}", HOME=home, XDG_CACHE_HOME="", GPUIMG_CACHE_DIR="")
    np.testing.assert_array_equal(np.load("out.npy"), laplace.reference(image))


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143)])
def test_a_signal_leaves_only_whole_files(name, status):
    image = noise((700, 900, 3), "uint8")
    gpuimg_cli.write("large.png", image)
    Path("in").mkdir()
    for number in range(3000):
        Path(f"in/{number}.png").hardlink_to("large.png")
    process = start(f"convert in out --backend {FASTEST} --quiet")
    while len(list(Path("out").glob("*.png"))) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(getattr(signal, name))
    assert "Interrupted" in process.communicate(timeout=30)[1] and process.returncode == status
    written = files(Path("out"))
    assert len(written) < 3000 and not [name for name in written if name.startswith(".")]
    for name in written:
        np.testing.assert_array_equal(gpuimg_cli.read(f"out/{name}"), image)


@posix
@pytest.mark.parametrize(
    ("words", "unit"), [("median in out", "file/s"), ("median large.png o.png --cpu", "row/s")]
)
def test_progress_shows_on_a_terminal_only(words, unit):
    import termios

    tree("in/a.png", "in/b.png")
    gpuimg_cli.write("large.png", noise((600, 600), "uint8"))
    assert unit not in run(words)
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    start(words, stderr=terminal).communicate(timeout=120)
    assert unit.encode() in os.read(screen, 1 << 16)


def test_a_librarys_process_lock_goes_without_a_warning():
    """It has a name, and so a process that tracks it, on macOS and from Python 3.14."""
    script = (
        "import multiprocessing; from gpuimg_cli import __main__, cli; held = []\n"
        "cli.gpuimg.callback = lambda: held.append(multiprocessing.get_context('spawn').RLock())\n"
        "__main__.main()"
    )
    done = subprocess.run([sys.executable, "-c", script, "info", "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_damaged_cache_mends_itself():
    image = noise((9, 33), "uint16")
    np.save("in.npy", image)
    run("laplace in.npy first.npy", GPUIMG_CACHE_DIR="cache")
    for name in files(Path("cache")):
        Path("cache", name).write_bytes(b"\x80")
    run("laplace in.npy out.npy", GPUIMG_CACHE_DIR="cache")
    np.testing.assert_array_equal(np.load("out.npy"), laplace.reference(image))
    assert b"\x80" not in [Path("cache", name).read_bytes() for name in files(Path("cache"))]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize(("ending", "status"), [(">&-", 0), ("2>&-", 0), ("| true", 0), (">/dev/full", 1)])
def test_the_images_are_finished_whatever_becomes_of_stdout(ending, status):
    tree("in/a.png", "in/b.png")
    command = [
        "bash",
        "-o",
        "pipefail",
        "-c",
        f'"$0" -m gpuimg_cli label in out --quiet {ending}',
        sys.executable,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (status, status), done.stderr
    assert files(Path("out")) == ["a.png", "b.png"]
