"""The pixels of one file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..model import Display as Display

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Stack:
    """One image, or several of one size and type.

    A plane is (height, width) or (height, width, channels): grey and alpha, RGB, or RGB and alpha.
    Planes that were read are C-contiguous and of one of `arrays.TYPES`, in native byte order.
    """

    planes: Sequence[np.ndarray]
    shape: tuple[int, ...] = ()  # the leading axes; () for one image
    notices: tuple[str, ...] = ()  # what was left unread
    display: Display = field(default_factory=Display)
    header: object = None  # a FITS file's, for the FITS writer
    history: str = ""  # the steps that made these planes, for a format that records them

    def array(self) -> np.ndarray:
        """All planes as one array: the stack's shape, then a plane's."""
        import numpy as np

        whole = self.planes[0] if len(self.planes) == 1 else np.stack(self.planes)
        return whole.reshape(self.shape + self.planes[0].shape)
