"""The stored values of a DICOM file's frames. For the JPEG family, this module is pydicom's plugin.

Its own plugins will not do. On damaged data GDCM prints and aborts the process, and Pillow fills in grey.
"""

import math
import struct
from collections.abc import Iterator
from functools import cache
from io import SEEK_END
from typing import BinaryIO, cast

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate, generate_frames
from pydicom.filereader import read_dataset
from pydicom.pixels.decoders.base import Decoder, DecodeRunner, get_decoder
from pydicom.pixels.utils import as_pixel_options, get_expected_length

from ..errors import UsageError
from . import jpeg
from .buffers import take

_BY_IMAGECODECS = (
    *(uid.JPEGBaseline8Bit, uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1),
    *uid.JPEGLSTransferSyntaxes,
    *(uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K),
)
_PIXELS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
PIXEL_GROUP = 0x7FE0
_J2K_START = b"\xff\x4f\xff\x51"


def check(syntax: uid.UID) -> None:
    if syntax not in (*uid.UncompressedTransferSyntaxes, uid.RLELossless, *_BY_IMAGECODECS):
        raise UsageError(f"DICOM stored as {syntax.name!r:.80} is not read; export it uncompressed")


def count(dataset: Dataset) -> int:
    return int(dataset.get("NumberOfFrames") or 1)


def frames(dataset: Dataset, body: BinaryIO, notices: list[str]) -> Iterator[np.ndarray]:
    """Each frame in turn, with YBR turned to RGB. `body` stands where `dataset` ends, before the pixels."""
    syntax, stated = dataset.file_meta.TransferSyntaxUID, count(dataset)
    implicit, little = map(bool, dataset.original_encoding)
    rest = read_dataset(
        body, implicit, little, stop_when=lambda tag, *_: tag.group > PIXEL_GROUP, defer_size=0
    )
    keyword = next((keyword for keyword in _PIXELS if keyword in rest), None)
    if keyword is None:
        raise EOFError
    element = cast(RawDataElement, rest.get_item(keyword, keep_deferred=True))
    length = min(element.length, body.seek(0, SEEK_END) - element.value_tell)
    body.seek(element.value_tell)
    options = as_pixel_options(dataset, pixel_keyword=keyword, pixel_vr=element.VR, allow_excess_frames=False)

    def decoded(data: bytes, number: int) -> np.ndarray:
        options["number_of_frames"] = number
        try:
            values, _ = _decoder(syntax).as_array(data, **options)
        except RuntimeError as error:  # a heading, then what the plugin said
            raise ValueError(str(error).splitlines()[-1].split(": ", 1)[-1]) from error
        return values if number > 1 else values[None]

    if syntax.is_encapsulated:
        found = 0
        for found, data in enumerate(generate_frames(body, number_of_frames=stated), 1):
            if found <= stated:
                yield from decoded(encapsulate([data]), 1)
    else:
        needed = get_expected_length(dataset)
        found = stated if length == needed + 1 else length * stated // needed  # a byte may be padding
        if dataset.PhotometricInterpretation == "YBR_FULL_422" and 2 * length >= 3 * needed:
            raise ValueError("it has too many samples for YBR_FULL_422")
        bits = dataset.Rows * dataset.Columns if dataset.BitsAllocated == 1 else 8 * needed // stated
        together = 16 // math.gcd(16, bits)  # so many frames end where a word does
        for first in range(0, stated if found >= stated else 0, together):
            data = take(body, min(together * bits // 8, length - first * bits // 8))
            yield from decoded(data, min(together, stated - first))
    if found < stated:
        raise EOFError
    if found > stated:
        notices.append(f"frames beyond the number that it states were left unread ({found - stated})")


@cache
def _decoder(syntax: uid.UID) -> Decoder:
    """For the plugin it is a decoder of our own, so that the caller's use of pydicom stays as it was."""
    if syntax not in _BY_IMAGECODECS:
        return get_decoder(syntax)
    decoder = Decoder(syntax)
    decoder.add_plugin("gpuimg", (__name__, decode_frame.__name__))
    return decoder


def is_available(syntax: str) -> bool:
    """pydicom asks this of a plugin."""
    return syntax in _BY_IMAGECODECS


def decode_frame(data: bytes, runner: DecodeRunner) -> bytes:
    """No codec is given a frame that claims another size than the file, whose size has been checked."""
    syntax, size = runner.transfer_syntax, (runner.rows, runner.columns, runner.samples_per_pixel)
    is_j2k = syntax in uid.JPEG2000TransferSyntaxes
    if (_j2k_size(data) if is_j2k else jpeg.size(data)) != size:
        raise ValueError("a frame is not of the size that the header states")
    if is_j2k:
        frame = imagecodecs.jpeg2k_decode(data)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        frame = imagecodecs.jpegls_decode(data)
    else:
        frame = jpeg.components(data)
    runner.set_option("planar_configuration", 0)
    return frame.reshape(size).astype(runner.pixel_dtype).tobytes()


def _j2k_size(data: bytes) -> tuple[int, int, int]:
    right, bottom, left, top, samples = struct.unpack_from(">8x4I16xH", data, data.index(_J2K_START))
    return bottom - top, right - left, samples
