"""BMP and PNM, through OpenCV. It has no call that reads only a header, so the headers are read here."""

import re
from collections.abc import Iterator
from typing import BinaryIO

import cv2
import imagecodecs
import numpy as np

from ..model import Spec
from . import bmp_header, codec
from .buffers import read_whole
from .catalog import BMP
from .codec import Allocate, spec_of
from .marks import Mark

# OpenCV prints each failure unless its log level is 0. Version 5 has the call in another place than 4.11.
getattr(cv2.utils, "logging", cv2).setLogLevel(0)

#: By the samples of a pixel before and after.
_SWAPS = {(3, 3): cv2.COLOR_BGR2RGB, (4, 3): cv2.COLOR_BGRA2RGB, (4, 4): cv2.COLOR_BGRA2RGBA}
_GAP = rb"(?:\s|#[^\r\n]*+)++"  # between the fields of a PNM header
_PNM_SIZE = re.compile(rb"P[1-6]%b(\d+)%b(\d+)(?=\s)(?:%b(\d+))?" % (_GAP, _GAP, _GAP))
#: Between the width and the height in a file that gpuimg wrote. Simple readers would trip over a comment.
_PNM_SIGN = b" \t"
_SIGNED_PNM = re.compile(rb"P[456]\n\d+%b\d+\n" % _PNM_SIGN)
_TEXT_PNM_MAXIMUM = re.compile(rb"(P[23]%b\d+%b\d+%b)(\d+)" % (_GAP, _GAP, _GAP))


class Reader(codec.Reader):
    def describe(self) -> Spec:
        head = self.file.read(1 << 16)  # PNM allows comments of any length
        if head.startswith(b"BM"):
            self.mark = Mark() if head[6:10] == bmp_header.SIGN else None
            return bmp_header.describe(head, self.file, self.size)
        if size := _PNM_SIZE.match(head):
            self.mark = Mark() if _SIGNED_PNM.match(head) else None
            deep = head[1] not in b"14" and int(size[3] or 0) > 255
            return spec_of(
                (int(size[2]), int(size[1]), 3 if head[1] in b"36" else 1), "uint16" if deep else "uint8"
            )
        raise ValueError("bad header")

    def planes(self, allocate: Allocate, indices: bool) -> Iterator[np.ndarray]:
        data = read_whole(self.file)
        magic = data[:2].tobytes()
        if magic == b"BM" and indices:  # colour i becomes (i, i, i), since the palette is always applied
            palette = bmp_header.palette(data := data.copy())
            palette[:] = np.arange(len(palette))[:, None]
        if magic == b"BM":
            data = bmp_header.with_heeded_masks(data)
        elif magic in (b"P2", b"P3"):
            data = _unscaled_text_pnm(data.tobytes())
        plane = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
        if plane is None:
            raise ValueError("it is cut off, or its pixels cannot be decoded")
        if plane.ndim == 3:
            samples = plane.shape[2] if self.spec.alpha else 3
            rgb = allocate((*plane.shape[:2], samples), plane.dtype)
            plane = cv2.cvtColor(plane, _SWAPS[plane.shape[2], samples], rgb)
        if magic in (b"P5", b"P6") and _PNM_SIZE.search(data.data, plane.nbytes):  # files joined end to end
            self.notices.append("the images after the first were left unread")
        yield plane


def write(file: BinaryIO, plane: np.ndarray, spec: Spec, suffix: str, mark: Mark) -> None:
    if suffix in BMP.suffixes:  # OpenCV 4.12 and older do not mark a fourth channel as alpha
        bmp_header.write(file, imagecodecs.bmp_encode(plane), spec)
    else:
        kind = ".pbm" if suffix == ".pbm" and _is_bilevel(plane) else ".pnm"
        _, encoded = cv2.imencode(kind, cv2.cvtColor(plane, _SWAPS[3, 3]) if plane.ndim == 3 else plane)
        gap = encoded[:16].tobytes().index(b" ")
        file.writelines([encoded[:gap].data, _PNM_SIGN, encoded[gap + 1 :].data])


def _is_bilevel(plane: np.ndarray) -> bool:
    return plane.ndim == 2 and plane.dtype == np.uint8 and bool(np.isin(plane, (0, 255)).all())


def _unscaled_text_pnm(text: bytes) -> np.ndarray:
    """OpenCV stretches a maximum below 255, in text files alone, and wants a space after the last number."""
    text = _TEXT_PNM_MAXIMUM.sub(lambda found: b"%b%d" % (found[1], max(int(found[2]), 255)), text, count=1)
    return np.frombuffer(text + b"\n", np.uint8)
