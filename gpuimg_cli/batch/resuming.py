"""`--skip-existing`. Outputs are whole or absent, so they themselves are the record of what is done."""

import functools
import os
import stat
from collections.abc import Sequence

from .clashes import split
from .jobs import Job


def without_outputs(jobs: Sequence[Job]) -> list[Job]:
    """Where a folder is converted into itself, the outputs of the broken run lie among its inputs."""
    real = functools.cache(os.path.realpath)

    def place(path: str) -> tuple[str, str]:
        folder, name = split(path)
        return real(folder), name

    own = {place(source): source for source, target, *_ in jobs if target and place(target) == place(source)}
    if not own:
        return list(jobs)
    made = {
        own.get(place(target)) for source, target, *_ in jobs if target and place(target) != place(source)
    }
    return [job for job in jobs if job.source not in made]


def remaining(jobs: Sequence[Job], measured: bool) -> tuple[list[Job], int]:
    """The jobs that are left, and how many outputs exist. For a table, their inputs are measured again."""
    left, done = [], 0
    for job in jobs:
        if job.target and _is_written(job.target):
            done += 1
            left += [job._replace(target=None)] if measured else []
        else:
            left.append(job)
    return left, done


def _is_written(path: str) -> bool:
    """An empty file is no image. A power cut can leave one."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_size > 0
