"""Writing exact values plane by plane, or refusing to."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ..errors import FileError
from ..model import Spec
from . import atomic
from .atomic_stores import replacing_store
from .catalog import NIFTI, PNG, WRITTEN, ZARR, Format, Settings, ending, for_name
from .codec import Band, Encoded, Picture
from .marks import Mark

if TYPE_CHECKING:
    import numpy as np

_SAMPLES = {1: "grey", 2: "grey with alpha", 3: "RGB", 4: "RGB with alpha"}


@contextmanager
def writer(
    path: Path, spec: Spec, steps: str = "convert", settings: Settings = ()
) -> Iterator[Callable[[np.ndarray | Encoded], None]]:
    """Gives a function that adds the next plane to a file in the format of the path's suffix.

    The file appears when the block ends without an exception. Nothing is touched before the first plane,
    which has the last word on their shape and type. Values stay as they are; bool becomes uint8 0 and 255.
    The `steps` that made the planes go into the file's mark. A plane may come as its bands, from the top.
    """
    import numpy as np

    format, mark, added = _format_for(path).set(settings), Mark.of(steps), 0
    suffix = ending(path).lower()
    file: Any  # for OME-Zarr, a folder
    store: Callable[[Any], object]
    gathered = _Gathered()

    def add(given: np.ndarray | Encoded) -> None:
        nonlocal spec, added, file, store
        plane: Any = given
        if (
            isinstance(given, Band)
            and (plane := given.rows if format.in_bands else gathered.add(given)) is None
        ):
            return
        if isinstance(plane, np.ndarray):
            plane = np.ascontiguousarray(plane * np.uint8(255) if plane.dtype == bool else plane)
        if not added:
            spec = spec.holding(given.shape, plane.dtype.name)
            _check(path, format, spec)
            codec, replacing = format.codec(), replacing_store if format is ZARR else atomic.replacing
            file = held.enter_context(replacing(path))
            if format.picture:
                store = partial(
                    codec.write, file, spec=spec, suffix=suffix, mark=mark, **dict(format.settings)
                )
            else:
                store = held.enter_context(codec.writer(file, spec, suffix, mark, **dict(format.settings)))
        elif (given.shape, plane.dtype.name) != (spec.plane_shape, spec.dtype):
            raise FileError(f"{path}: its planes would differ in size or type; write them one to a file")
        if format.picture and not isinstance(plane, np.ndarray):
            cast(Picture, plane).write(file, spec, mark)
        else:
            store(plane)
        added += plane.shape[0]

    with ExitStack() as held:
        yield add
        if added != spec.planes * spec.height:
            raise RuntimeError(
                f"{path} was to have {spec.planes} planes, and was given {added // spec.height}"
            )


class _Gathered:
    """For a format that takes only whole planes."""

    _filled = 0

    def add(self, band: Band) -> np.ndarray | None:
        """Gives the plane with its last band."""
        import numpy as np

        if not self._filled:
            self._plane = np.empty(band.shape, band.dtype)
        self._plane[self._filled :][: band.rows.shape[0]] = band.rows
        self._filled = (self._filled + band.rows.shape[0]) % len(self._plane)
        return None if self._filled else vars(self).pop("_plane")


def _format_for(path: Path) -> Format:
    format = for_name(path)
    if format is None:
        suffixes = ", ".join(format.suffixes[0] for format in WRITTEN)
        cause = f"{path.suffix} files are not written" if path.suffix else "no suffix names the format"
        raise FileError(f"{path}: {cause}; use one of {suffixes}")
    return format


def _check(path: Path, format: Format, spec: Spec) -> None:
    if excess := _excess(format, spec):
        better = ".tif or .npy" if _excess(PNG, spec) else ".png or .tif"
        raise FileError(f"{path}: {format.name} cannot hold {excess}; write {better}")
    if objection := format.objection(spec):
        raise FileError(f"{path}: {objection}")


def _excess(format: Format, spec: Spec) -> str | None:
    """What about the image the format cannot hold."""
    if format.picture and spec.planes > 1:
        return f"a stack of {spec.planes} planes"
    if format is NIFTI and len(spec.axes) > 7:
        return "more than 7 axes"
    if not format.holds(spec.dtype, spec.samples):
        return f"{spec.dtype} {_SAMPLES[spec.samples]}"
    if max(spec.height, spec.width) > format.max_side:
        return f"more than {format.max_side:,} pixels a side"
    return None
