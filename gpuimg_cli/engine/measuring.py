"""The nodes that measure: what the tables and the user want to know of each plane."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from ..backends.base import Stream
from ..errors import UsageError, did_you_mean
from ..model import Later, Plane
from ..operation import Step
from ..ops import mask, window
from ..ops.measure import measure
from ..ops.no_data import known, with_nan
from ..ops.summary import Summary, summarise
from .graph import Node, applied


class Facts(NamedTuple):
    """What the steps found out on the way."""

    #: How many labels there are, if the result is labels.
    objects: int | None
    #: The last threshold that any step took.
    level: float | None
    #: Hints about the parameters. They hold for a whole batch.
    advice: list[str]


def facts(result: Node) -> Node:
    def compute(stream: Stream, plane: Plane) -> Later[Facts]:
        def read() -> Facts:
            level = math.nan if plane.level is None else float(plane.level)
            return Facts(
                None if plane.kind == "values" else int(plane.count),
                level if math.isfinite(level) else None,
                [text for hint in plane.advice if (text := hint())],
            )

        return read

    return Node(compute, (result,), result.spec, "measure")


def table(labels: Node, intensities: Node | None) -> Node:
    def compute(stream: Stream, objects: Plane, grey: Plane | None = None) -> object:
        return measure(stream, objects, grey.pixels if grey else None)

    return Node(compute, (labels, intensities) if intensities else (labels,), labels.spec, "measure")


def summary(steps: Sequence[Step], nodes: Sequence[Node], intensities: Node | None) -> Node:
    """Of the last of the `nodes`. If that is labels or a mask, of the input's pixels under them instead."""
    if nodes[-1].spec.kind != "values":
        inputs = [intensities or nodes[0], nodes[-1]]
    elif steps and steps[-1].operation is mask.OPERATION:
        inputs = [intensities or nodes[0], applied(steps[-1].given(mode="binary"), nodes[-2], {})]
    else:
        inputs = [intensities or nodes[-1]]

    def compute(stream: Stream, image: Plane, under: Plane | None = None) -> Later[Summary]:
        if under:  # it is 0 where there is no data
            return summarise(stream, image.pixels, under.pixels)
        floats = with_nan(stream, image)
        return summarise(
            stream, image.pixels, None if floats.stored is None else known(stream, floats.pixels)
        )

    return Node(compute, tuple(inputs), inputs[0].spec, "measure")


def position(steps: Sequence[Step], name: str) -> int:
    """Which step `--measure-after` names: by its operation, or by its number among those that were typed."""
    typed = [index for index, step in enumerate(steps) if step.operation is not window.OPERATION]
    names = [step.operation.name for step in steps]
    found = [index for number, index in enumerate(typed, 1) if name in (str(number), names[index])]
    found = found or [index for index, each in enumerate(names) if each == name]
    if not found:
        way_out = did_you_mean(name, names) or f" Name one of {', '.join(dict.fromkeys(names))}."
        raise UsageError(f"--measure-after {name} names no step.{way_out if names else ' Leave it out.'}")
    if len(found) > 1:
        numbers = [str(typed.index(index) + 1) for index in found if index in typed]
        way_out = f"Give the step's number: {' or '.join(numbers)}." if numbers else "Name another step."
        raise UsageError(f"--measure-after {name} could mean {len(found)} steps. {way_out}")
    if steps[found[0]].operation.labels:
        raise UsageError(
            f"--measure-after {name} would take labels for intensities. "
            "Name an earlier step, or leave it out to measure the input."
        )
    return found[0]
