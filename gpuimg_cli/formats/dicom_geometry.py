"""The size of a DICOM image's pixels, what its frames are, and where it lies in the patient."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from pydicom import Dataset

from ..model import Axis, Spec, World
from . import dicom_tags as tags

_MEASURES = "PixelMeasuresSequence"
#: The best first, each with its functional group. All but the first are sizes on the detector or the film.
_SPACINGS = {
    "PixelSpacing": _MEASURES,
    "ImagerPixelSpacing": "FramePixelDataPropertiesSequence",
    "ImagePlanePixelSpacing": _MEASURES,
    "NominalScannedPixelSpacing": _MEASURES,
}
_CENTIMETRES = [3]
#: Positions are written with few digits. Even ones are off by no more than this part of a step.
_SLACK = 0.02


def placed(spec: Spec, dataset: Dataset) -> Spec:
    """With as much as the file says clearly."""
    sizes = (_common(dataset, macro, keyword, 2) for keyword, macro in _SPACINGS.items())
    size = next((size for size in sizes if size and min(size) > 0), None) or _ultrasound_size(dataset)
    if size:
        spec = spec.spaced(size[0], size[1], "mm")
    cosines = _common(dataset, "PlaneOrientationSequence", "ImageOrientationPatient", 6)
    across, down = np.reshape(cosines or [0.0] * 6, (2, 3))
    normal = np.cross(across, down)
    positions = _positions(dataset, normal)
    step = _step(positions) if len(positions) == spec.planes > 1 else None
    if spec.stack:
        spec = replace(
            spec, axes=(_frame_axis(dataset, spec.planes, positions, step, normal), *spec.axes[1:])
        )
    if not len(positions):
        return spec
    steps = [across * size[1], down * size[0]] if size and normal.any() else []
    is_still = not np.ptp(positions, axis=0).any() and all(axis.name != "z" for axis in spec.stack)
    if not is_still:
        steps = [*steps, step] if steps and step is not None else []
    pixel = (0, 0) if is_still else (0, 0, 0)
    return replace(spec, world=World("LPS", "mm", _tidy(positions[0]), pixel, tuple(map(_tidy, steps))))


def _frame_axis(
    dataset: Dataset, frames: int, positions: np.ndarray, step: np.ndarray | None, normal: np.ndarray
) -> Axis:
    """It has no name if the frames run along several axes, as slices at several times do."""
    if len(positions) == frames and np.ptp(positions, axis=0).any():
        direction = normal if normal.any() else positions[-1] - positions[0]
        gaps = np.diff(positions @ direction)
        if not ((gaps > 0).all() or (gaps < 0).all()):
            return Axis("", frames)
        apart = None if step is None else _tidy(abs(step @ direction) / np.linalg.norm(direction))[0]
        return Axis("z", frames).spaced(apart, "mm")
    if times := tags.numbers(dataset, "FrameTime", 1):
        return Axis("time", frames).spaced(times[0], "ms")
    if times := tags.numbers(dataset, "FrameTimeVector", frames):
        interval = _step(np.cumsum(times))
        return Axis("time", frames).spaced(None if interval is None else _tidy(interval)[0], "ms")
    slices = tags.numbers(dataset, "NumberOfSlices") in ([], [frames])
    tiles = "TotalPixelMatrixColumns" in dataset
    gap = _common(dataset, _MEASURES, "SpacingBetweenSlices", 1)
    if gap and gap[0] and slices and not tiles and len(positions) < frames:
        return Axis("z", frames).spaced(abs(gap[0]), "mm")
    return Axis("", frames)


def _positions(dataset: Dataset, normal: np.ndarray) -> np.ndarray:
    """Of the first pixel of each frame, or of the first frame alone, or of none."""
    each = _each(dataset, "PlanePositionSequence", "ImagePositionPatient", 3)
    positions = np.array(each if all(each) else [])
    offsets = np.array(tags.numbers(dataset, "GridFrameOffsetVector", tags.frame_count(dataset)))
    if len(positions) == 1 and offsets.size and normal.any():
        return positions + np.outer(offsets - offsets[0], normal)
    return positions


def _step(places: np.ndarray) -> np.ndarray | None:
    """From each to the next, if they are evenly spaced."""
    step = (places[-1] - places[0]) / (len(places) - 1)
    off = abs(places - np.linspace(places[0], places[-1], len(places))).max()
    return step if off < _SLACK * np.linalg.norm(step) else None


def _ultrasound_size(dataset: Dataset) -> list[float]:
    """If every region of the screen is a section, and all have one scale."""
    sizes = []
    with suppress(ValueError):
        for region in tags.items(dataset, "SequenceOfUltrasoundRegions"):
            axes = [x for x in "YX" if tags.numbers(region, f"PhysicalUnits{x}Direction") == _CENTIMETRES]
            sizes.append(
                [10 * abs(size) for x in axes for size in tags.numbers(region, f"PhysicalDelta{x}", 1)]
            )
    return sizes[0] if sizes and len(sizes[0]) == 2 and sizes.count(sizes[0]) == len(sizes) else []


def _each(dataset: Dataset, macro: str, keyword: str, count: int) -> list[list[float]]:
    """An element's values for each frame, as far as they are given apart."""
    with suppress(ValueError):
        holders = list(tags.holders(dataset, macro))
        return [
            tags.numbers(holder, keyword, count) or tags.numbers(dataset, keyword, count)
            for holder in holders
        ]
    return []


def _common(dataset: Dataset, macro: str, keyword: str, count: int) -> list[float]:
    """An element's values, if all frames agree on them."""
    each = _each(dataset, macro, keyword, count)
    return each[0] if each and all(each) and np.ptp(each, axis=0).max() < 1e-4 else []


def _tidy(values: np.ndarray) -> tuple[float, ...]:
    """Without the rounding errors of arithmetic."""
    return tuple(round(float(value), 10) + 0.0 for value in np.ravel(values))
