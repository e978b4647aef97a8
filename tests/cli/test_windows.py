"""What Python's documentation says of Windows, simulated on Linux."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from gpuimg_cli.batch import clashes
from gpuimg_cli.errors import FileError
from gpuimg_cli.formats import atomic

from .conftest import files, gpuimg
from .test_originals import original

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")

#: No signal reaches the main thread, which waits for a lock.
DEAF = """
import signal, threading, types
from gpuimg_cli.batch import ending

ending.sys = types.SimpleNamespace(platform="win32")
ending.on_signals(lambda number, frame: ending.leave(128 + number))
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
print(flush=True)
threading.Event().wait()
"""


@pytest.fixture
def open_files_stay(monkeypatch):
    def unless_open(real):
        def call(*paths, **options):
            held = {os.path.realpath(link) for link in Path("/proc/self/fd").iterdir()}
            if held & set(map(os.path.realpath, paths)):
                raise PermissionError(13, "The file is being used by another process")
            return real(*paths, **options)

        return call

    monkeypatch.setattr(atomic, "sys", SimpleNamespace(platform="win32"))
    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, unless_open(getattr(Path, name)))


def test_files_without_numbers_are_told_apart_by_their_paths(monkeypatch):
    class Unnumbered:
        def __getattr__(self, name):
            return getattr(os, name)

        def stat(self, path):
            return SimpleNamespace(st_dev=os.stat(path).st_dev, st_ino=0)  # noqa: PTH116

    monkeypatch.setattr(clashes, "os", Unnumbered())
    for _ in range(2):
        gpuimg("convert in.png out/")
    assert "both an input and an output" in gpuimg("convert in.png out/../in.png", 2).stderr


@pytest.mark.parametrize("suffix", ["tif", "fit", "npy", "png"])
def test_no_open_file_is_renamed_or_removed(open_files_stay, monkeypatch, suffix):
    monkeypatch.setattr("gpuimg_cli.formats.reading._SMALL_BYTES", 0)
    original(f"out/b.{suffix}")
    for level in (50, 100, 100):
        os.utime("in.png")
        gpuimg(f"label in.png out/b.{suffix} --threshold {level} --table out/t.csv --skip-existing")
    assert files(Path("out")) == [f"b.{suffix}", f"b.{suffix}~", "t.csv"]


def test_ctrl_c_closes_a_temporary_file_to_remove_it(open_files_stay, monkeypatch):
    monkeypatch.setattr(atomic, "_abandoned", threading.Event())
    with pytest.raises(FileError), atomic.replacing(Path("out/a")):
        atomic.abandon()
        assert files(Path("out")) == []


def test_ctrl_c_ends_a_wait():
    with subprocess.Popen([sys.executable, "-c", DEAF], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 130
        finally:
            process.kill()
