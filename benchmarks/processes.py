"""Whole processes, timed and weighed, and the folders that they work on. Linux only."""

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from . import harness

GPUIMG = (sys.executable, "-m", "gpuimg_cli")
OPENCV = (sys.executable, Path(__file__).with_name("opencv_script.py"))

# An installed package has its bytecode. Without it, each process would compile all that it imports.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

#: A folder's files are links to so many different pictures.
DISTINCT = 8

#: A forked child starts from its parent's high-water mark of memory, so a small process does the starting.
_STARTER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.check_call(sys.argv[1:])
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    host_mb: float
    card_mb: float


def run(*command, environment=None, watch_card=False):
    """Peak host memory is the process's own high-water mark, which counts pinned memory too."""
    query = [
        "nvidia-smi",
        "--query-gpu=memory.used",
        "--format=csv,noheader,nounits",
        "--id=0",
        "--loop-ms=20",
    ]
    watcher = subprocess.Popen(query, stdout=subprocess.PIPE, text=True) if watch_card else None
    try:
        output = subprocess.check_output(
            [sys.executable, "-S", "-c", _STARTER, *map(str, command)],
            text=True,
            env=os.environ | (environment or {}),
        )
    finally:
        if watcher:
            watcher.terminate()
    card = max(map(float, watcher.communicate()[0].split())) * 2**20 / 1e6 if watcher else 0
    seconds, kibibytes = map(float, output.splitlines()[-1].split())
    return Cost(seconds, kibibytes * 1024 / 1e6, card)


def fresh(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


@contextmanager
def draining(folder):
    """Remove finished files as they appear, for a batch that would fill the disk."""
    done = threading.Event()

    def drain():
        while not done.wait(1):
            for path in folder.glob("[!.]*"):
                path.unlink()

    thread = threading.Thread(target=drain)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def fill(folder, count, name, write):
    """A folder of `count` files. `write(path, number)` makes each of the few that differ."""
    originals = folder.parent / "originals"
    originals.mkdir(parents=True, exist_ok=True)
    fresh(folder)
    paths = [originals / f"{number}-{name}" for number in range(min(count, DISTINCT))]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda path, number: path.exists() or write(path, number), paths, range(DISTINCT)))
    for number in range(count):
        (folder / f"{number:05}{paths[0].suffix}").hardlink_to(paths[number % DISTINCT])
    return folder


def check(folder, expected, names=None):
    """Every file must have the pixels `expected(number)`. Inputs repeat, so most files are twins."""
    verified = {}
    for name in names or sorted(path.name for path in folder.iterdir()):
        number, file = int(name[:5]) % DISTINCT, (folder / name).read_bytes()
        if file != verified.get(number):
            assert np.array_equal(decoded(folder / name), expected(number)), folder / name
            verified[number] = file
    assert verified, f"nothing in {folder}"


def decoded(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def size_ratio(ours, theirs):
    """The size of our files over the peer's, which may be fewer. They must hold the same pixels."""
    names = sorted(path.name for path in theirs.iterdir())
    check(ours, lambda number: decoded(theirs / names[number]), names)
    our_bytes, their_bytes = (sum((side / name).stat().st_size for name in names) for side in (ours, theirs))
    return our_bytes / their_bytes


def parser(doc):
    parser = harness.parser(doc)
    parser.add_argument("--scratch", help="Where to make, and remove, a folder for the files.")
    return parser


@contextmanager
def scratch_folder(options):
    with tempfile.TemporaryDirectory(dir=options.scratch) as folder:
        yield Path(folder).absolute()
