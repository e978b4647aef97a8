"""A batch on a Dask cluster. Each worker puts chunks of the jobs through a `Batch` of its own.

Dask is an extra, and slow to import: this module does without it.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from ...cores import cores
from ...errors import BackendError
from ...pipeline import Pipeline
from ...timing import Timings
from ..jobs import Job
from ..outcome import Runner


def cards(backend: str) -> list[str]:
    """The GPUs that the backend could use here, as CUDA_VISIBLE_DEVICES names them."""
    from ...backends.cuda.driver import Driver

    try:
        count = Driver().count if backend in ("auto", "cuda") else 0
    except BackendError:
        return []  # opening the backend says why
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return visible.split(",")[:count] if visible else [*map(str, range(count))]


def runner(
    workers: str | Sequence[str],
    jobs: Sequence[Job],
    pipeline: Pipeline,
    backend: str,
    device: int,
    threads: int | None,
    timings: Timings | None,
) -> Runner:
    """`workers` is a scheduler's address, or the `cards` that each get a worker on this machine."""
    if not find_spec("distributed"):
        option = "--scheduler" if isinstance(workers, str) else "--device all"
        raise BackendError(f"{option} needs Dask (the extra 'cluster'). Install it: pip install distributed")
    from . import connection, local
    from .dispatch import Dispatch
    from .messages import Order

    if isinstance(workers, str):
        cluster = connection.to(workers)
    else:
        cluster, threads = local.cluster(workers), threads or -(-cores() // len(workers))
    order = Order(replace(pipeline, folder=Path.cwd()), backend, device, threads, timed=bool(timings))
    return Dispatch(cluster, jobs, order, timings or Timings())
