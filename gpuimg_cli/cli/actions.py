"""What each of `commands` does with the values that Click parsed."""

import os
from typing import Any

import click

from ..batch import jobs
from ..errors import UsageError
from ..operation import Operation
from ..ops import OPERATIONS, numbering
from ..ops.combine import OPERATION as _COMBINE
from . import options
from .process import process
from .request import Request


def apply(operation: Operation, **values: Any) -> None:
    own = options.typed_values(operation.params, values)
    process((request := Request(**values)).builder().single(operation, **own), request)


def convert(**values: Any) -> None:
    process((request := Request(**values)).builder().single(None), request)


def combine(**values: Any) -> None:
    own = options.typed_values(_COMBINE.params, values)
    steps = (request := Request(**values)).builder().single(_COMBINE, **own)
    work = jobs.combined(request.paths[:-1], request.paths[-1], request.recursive, request.pattern)
    process(steps, request, work)


def measure(paths: tuple[str, ...], **values: Any) -> None:
    if not paths or not (values["table"] or values["summary"] is not None or values["require"]):
        raise click.UsageError("Give LABELS, and a --table or a --summary to write.")
    request = Request((*paths, jobs.NOWHERE), **values)
    process(request.builder().single(numbering.OPERATION), request)


def run(paths: tuple[str, ...], **values: Any) -> None:
    if len(paths) < 3:
        raise UsageError(f"Give an INPUT, an OUTPUT and the STEPS. {options.IN_QUOTES}")
    *files, text = paths
    suspects = files[:1] if len(files) == 2 else files  # `run photos median median` is in order
    if stray := [word for word in suspects if _is_step(word) and not os.path.exists(word)]:
        raise UsageError(
            f"{stray[0]!r} stands among the paths; if it is one, put ./ before it. {options.IN_QUOTES}"
        )
    request = Request(tuple(files), **values)
    process(request.steps(text), request)


def compare(**values: Any) -> None:
    from .compare import compare

    compare(**values)


def _is_step(word: str) -> bool:
    return word == "|" or word.replace("|", " ").partition(" ")[0] in OPERATIONS
