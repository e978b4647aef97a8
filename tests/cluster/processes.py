"""A real scheduler and real workers, started by Dask's own commands, on loopback alone."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from distributed import Client

import gpuimg_cli

_LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (answer := condition()):
        assert time.monotonic() < deadline, f"no {condition} within {seconds} s"
        time.sleep(0.02)
    return answer


class Cluster:
    """Its processes run in `folder`, and log there."""

    def __init__(self, folder, *options, **variables):
        self.folder = folder
        self.processes = []
        note = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "--port", "0", "--scheduler-file", note, *options, **variables
        )
        try:
            until(lambda: note.exists() and note.read_text().endswith("}"))
        except BaseException:
            self.stop()
            raise
        self.address = json.loads(note.read_text())["address"]

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    def add(self, *options, before=(), **variables):
        """A worker. `before` is a command that runs it, such as taskset."""
        own = "--nthreads", "1", "--memory-limit", "0", "--local-directory", self.folder
        return self._start("worker", self.address, *own, *options, before=before, **variables)

    def wait_for(self, workers):
        with Client(self.address, timeout=60, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == workers)

    def stop(self, *processes):
        for process in processes or self.processes:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def _start(self, command, *options, before=(), **variables):
        paths = str(Path(gpuimg_cli.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])
        own = {"PYTHONPATH": os.pathsep.join(paths), "NUMBA_ENABLE_CUDASIM": "0", "OPENBLAS_NUM_THREADS": "1"}
        with (self.folder / f"{command}-{len(self.processes)}.log").open("w") as log:
            process = subprocess.Popen(
                [*before, sys.executable, "-m", "dask", command, *_LOOPBACK, *map(str, options)],
                cwd=self.folder,
                env=os.environ | own | variables,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process
