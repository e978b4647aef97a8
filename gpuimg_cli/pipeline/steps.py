"""Steps, one after another, on an image that is already on the backend."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ..backends.base import Stream
from ..formats import Display
from ..model import Array, Plane
from ..operation import Step
from ..ops import window


def run_steps(stream: Stream, image: Array, steps: Sequence[Step], preview: bool = False) -> Plane:
    """With `preview`, the last step may give something to look at in place of its exact values."""
    result = Plane(image)
    for number, step in enumerate(steps, 1):
        result = advance(stream, result, step, preview and number == len(steps))
    return result


def advance(stream: Stream, source: Plane, step: Step, preview: bool = False) -> Plane:
    """The step's result, with the notices so far and the last level that any step took."""
    with stream.stage("kernel"):
        result = step.apply(stream, replace(source, advice=()), preview)
    level = source.level if result.level is None or not math.isfinite(result.level) else result.level
    return replace(result, advice=source.advice + result.advice, level=level)


def is_window(step: Step) -> bool:
    return step.operation.name == window.OPERATION.name


def with_own_window(steps: Sequence[Step], display: Display) -> list[Step]:
    """With the file's window in the place of `--window auto`, as long as the values are on its scale."""
    settled = []
    for step in steps:
        if is_window(step) and display.window and dict(step.values)["window"] == "auto":
            step = step.given(window=display.window)
        settled.append(step)
        display = displayed_after(step, display)
    return settled


def displayed_after(step: Step, display: Display) -> Display:
    """What still holds of the way that a file asks to be shown."""
    binary = step.operation.draws and not step.draws  # the drawing alone, without its input
    if step.operation.same_scale and not binary:
        return display
    return replace(display, window=None, inverted=display.inverted and is_window(step))
