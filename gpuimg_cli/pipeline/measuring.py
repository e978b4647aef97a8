"""What the tables want to know of each plane."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..backends.base import Stream
from ..chain import did_you_mean
from ..errors import UsageError
from ..model import Array, Plane
from ..operation import Step
from ..ops.measure import measure as measure_objects
from ..ops.summary import Summary, summarise
from .steps import is_window

if TYPE_CHECKING:
    import numpy as np

#: About what one object's measurements take on the host.
_BYTES_PER_OBJECT = 128


@dataclass(frozen=True)
class Measured:
    """One plane's figures. The two functions answer once the stream has been waited for, on any thread."""

    width: int
    height: int
    objects: int | None
    level: float | None
    columns: Callable[[], dict[str, np.ndarray]] | None
    summary: Callable[[], Summary] | None

    @property
    def nbytes(self) -> int:
        return _BYTES_PER_OBJECT * (self.objects or 0) if self.columns else 0


def measure(
    stream: Stream, result: Plane, intensities: Array, under: Array | None, table: bool, summary: bool
) -> Measured:
    height, width = result.pixels.shape[:2]
    with stream.stage("measure"):
        columns = measure_objects(stream, result, intensities) if table else dict
        stream.wait()
        return Measured(
            width,
            height,
            None if result.kind == "values" else int(result.count),
            None if result.level is None else float(result.level),
            columns().copy if table else None,
            summarise(stream, intensities, under) if summary else None,
        )


def position(steps: Sequence[Step], name: str) -> int:
    """Which step `--measure-after` names: by its operation, or by its number among those that were typed."""
    typed = [index for index, step in enumerate(steps) if not is_window(step)]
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
