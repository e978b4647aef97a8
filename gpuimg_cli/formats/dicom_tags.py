"""The values of DICOM elements, which may be anything. No error quotes one: it might be a patient's name."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from pydicom import Dataset
from pydicom.tag import Tag

_tag = cache(Tag)


@contextmanager
def needed(keyword: str) -> Iterator[None]:
    """Whatever goes wrong within is the fault of this element."""
    try:
        yield
    except MemoryError:
        raise
    except Exception:
        raise ValueError(f"its {keyword} is missing or malformed") from None


def optional(holder: Dataset, keyword: str) -> Any:
    """None for one that is missing, or that pydicom cannot make out."""
    with suppress(Exception):
        return _get(holder, keyword)
    return None


def number(holder: Dataset, keyword: str, default: float) -> float:
    """The first value of an element that the pixels depend on."""
    with needed(keyword):
        return float(next(iter(_values(_get(holder, keyword))), default))


def whole(holder: Dataset, keyword: str, default: int | None = None) -> int:
    """The one value of an element that the pixels depend on."""
    with needed(keyword):
        (value,) = set(_values(_get(holder, keyword))) or {default}
        if isinstance(value, bytes) or int(value) != float(value) or int(value) < 0:
            raise ValueError
        return int(value)


def numbers(holder: Dataset, keyword: str, count: int | None = None) -> list[float]:
    """The values of an element that the pixels can do without. Empty, unless they are finite and so many."""
    with suppress(TypeError, ValueError):
        values = [float(value) for value in _values(optional(holder, keyword))]
        if all(map(math.isfinite, values)) and count in (None, len(values)):
            return values
    return []


def items(holder: Dataset, keyword: str) -> Sequence[Dataset]:
    """Of a sequence that the pixels depend on."""
    with needed(keyword):
        found = _values(_get(holder, keyword))
        if found and not isinstance(found[0], Dataset):
            raise ValueError
        return found


def frame_count(dataset: Dataset) -> int:
    return whole(dataset, "NumberOfFrames", 1) or 1


def holders(dataset: Dataset, macro: str) -> Iterator[Dataset]:
    """Where each frame's attributes of some kind are: in its own functional group, the shared one, or on top.

    The last holds for all further frames.
    """
    own, frames = items(dataset, "PerFrameFunctionalGroupsSequence"), frame_count(dataset)
    shared = (
        each for group in items(dataset, "SharedFunctionalGroupsSequence") for each in items(group, macro)
    )
    common = next(shared, dataset)
    for index in range(min(frames, len(own) + 1)):
        yield next(iter(items(own[index], macro)), common) if index < len(own) else common


def _get(holder: Dataset, keyword: str) -> Any:
    """By its tag, which is several times faster than by its keyword."""
    tag = _tag(keyword)
    return holder[tag].value if tag in holder.keys() else None  # noqa: SIM118


def _values(value: Any) -> Sequence[Any]:
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return value
    return [] if value in (None, "", b"") else [value]
