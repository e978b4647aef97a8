"""Loaded into a worker, this makes things happen to it when it touches files of certain names.

Marks go into the folder above the file's.
"""

import os
import signal
import sys
import threading
import time
from pathlib import Path

_one_reader = threading.Lock()


def _wait_for(mark):
    deadline = time.monotonic() + 120
    while not mark.exists() and time.monotonic() < deadline:
        time.sleep(0.02)


def _reading(path, marks):
    if "poison" in path.name:
        os.kill(os.getpid(), signal.SIGKILL)
    if "fault" in path.name:
        from gpuimg_cli.errors import BackendError

        raise BackendError("The GPU fell off the bus.")
    if "opener" in path.name:
        (marks / "go").touch()
    if "slow" in path.name:
        if not (alone := _one_reader.acquire(blocking=False)):
            (marks / "crowded").touch()
        time.sleep(0.02)
        if alone:
            _one_reader.release()


def _renaming(path, marks):
    """The output is whole, under its temporary name."""
    if "straw" in path.name and not (marks / "killed").exists():
        (marks / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    if "held" in path.name:
        (marks / "holding").touch()
        _wait_for(marks / "go")


def _hook(event, args):
    if event in ("open", "os.rename") and (name := str(args[event == "os.rename"])).endswith(".npy"):
        (_reading if event == "open" else _renaming)(Path(name), Path(name).parents[1])


sys.addaudithook(_hook)
