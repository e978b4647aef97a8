"""The stored values of a DICOM file's frames. For the JPEG family, this module is pydicom's plugin.

Its own plugins will not do. On damaged data GDCM prints and aborts the process, and Pillow fills in grey.
"""

import math
import struct
from collections.abc import Iterator
from functools import cache
from io import SEEK_END, BytesIO
from typing import Any, BinaryIO, cast

import imagecodecs
import numpy as np
from pydicom import Dataset, uid
from pydicom.dataelem import RawDataElement
from pydicom.encaps import encapsulate, generate_frames
from pydicom.filereader import read_dataset
from pydicom.pixels.decoders.base import Decoder, DecodeRunner, get_decoder

from ..errors import UsageError
from . import dicom_tags as tags
from . import jpeg_pixels
from .buffers import take
from .jpeg_header import Header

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


def frames(dataset: Dataset, body: BinaryIO, notices: list[str]) -> Iterator[np.ndarray]:
    """Each frame in turn, with YBR turned to RGB. `body` stands where `dataset` ends, before the pixels."""
    syntax, stated = dataset.file_meta.TransferSyntaxUID, tags.frame_count(dataset)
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
    options = _options(dataset, keyword, element.VR)
    stored, top = options["bits_stored"], tags.numbers(dataset, "HighBit", 1)
    # How many bits lie below the value's. A HighBit that cannot be right is as good as none.
    below = int(top[0]) + 1 - stored if top and stored <= top[0] < options["bits_allocated"] else 0

    def decoded(data: bytes, number: int) -> np.ndarray:
        shift = below
        if shift and syntax in _BY_IMAGECODECS and _layout(data, syntax)[0] < stored + shift:
            shift = 0  # the codec was given the values alone
        options.update(number_of_frames=number, bits_stored=stored + shift)
        try:
            values, _ = _decoder(syntax).as_array(
                encapsulate([data]) if syntax.is_encapsulated else data, **options
            )
        except RuntimeError as error:  # a heading, then what the plugin said
            raise ValueError(str(error).splitlines()[-1].split(": ", 1)[-1]) from error
        values = values >> shift if shift else values
        return values if number > 1 else values[None]

    if syntax.is_encapsulated:
        found = 0
        for found, data in enumerate(generate_frames(body, number_of_frames=stated), 1):
            if found <= stated:
                yield from decoded(data, 1)
    else:
        halved = options["photometric_interpretation"] == "YBR_FULL_422"
        samples = options["rows"] * options["columns"] * (2 if halved else options["samples_per_pixel"])
        bits = samples * options["bits_allocated"]
        needed = -(-stated * bits // 8)
        found = stated if length == needed + 1 else length * stated // needed  # a byte may be padding
        if halved and 2 * length >= 3 * needed:
            raise ValueError("it has too many samples for YBR_FULL_422")
        together = 16 // math.gcd(16, bits)  # so many frames end where a word does
        for first in range(0, stated if found >= stated else 0, together):
            data = take(body, min(together * bits // 8, length - first * bits // 8))
            yield from decoded(data, min(together, stated - first))
    if found < stated:
        raise EOFError
    if found > stated:
        notices.append(f"frames beyond the number that it states were left unread ({found - stated})")


def _options(dataset: Dataset, keyword: str, vr: str | None) -> dict[str, Any]:
    """What pydicom's decoders need to know, from just the elements that these pixels depend on."""
    samples, bits = tags.whole(dataset, "SamplesPerPixel"), tags.whole(dataset, "BitsAllocated")
    whole = keyword == "PixelData"
    planar = samples > 1 and not dataset.file_meta.TransferSyntaxUID.is_encapsulated
    return {
        "rows": tags.whole(dataset, "Rows"),
        "columns": tags.whole(dataset, "Columns"),
        "samples_per_pixel": samples,
        "photometric_interpretation": dataset.PhotometricInterpretation,
        "planar_configuration": tags.whole(dataset, "PlanarConfiguration") if planar else 0,
        "bits_allocated": bits,
        "bits_stored": tags.whole(dataset, "BitsStored") if whole else bits,
        "pixel_representation": tags.whole(dataset, "PixelRepresentation") if whole else 0,
        "pixel_keyword": keyword,
        "pixel_vr": vr,
        "allow_excess_frames": False,
    }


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
    bits, *found = _layout(data, syntax)
    if tuple(found) != size:
        raise ValueError("a frame is not of the size that the header states")
    # pydicom takes the sign from the codec's highest bit, though the codec may have been given unused ones.
    bits = min(bits, runner.bits_stored)
    if syntax in uid.JPEG2000TransferSyntaxes:
        frame = imagecodecs.jpeg2k_decode(data)
        if runner.pixel_representation:
            runner.set_option("j2k_precision", bits)
    elif syntax in uid.JPEGLSTransferSyntaxes:
        frame = imagecodecs.jpegls_decode(data)
        runner.set_option("jls_precision", bits)
        runner.set_option("correct_unused_bits", True)
    else:
        header = Header.read(BytesIO(data))
        frame = jpeg_pixels.decode(memoryview(data), header, np.empty, converted=False)
        if runner.photometric_interpretation == "RGB" and header.is_ycbcr:
            runner.set_option("photometric_interpretation", "YBR_FULL")
    runner.set_option("planar_configuration", 0)
    return frame.reshape(size).astype(runner.pixel_dtype).tobytes()


def _layout(data: bytes, syntax: uid.UID) -> tuple[int, ...]:
    """A compressed frame's bits, height, width and samples."""
    if syntax not in uid.JPEG2000TransferSyntaxes:
        return Header.read(BytesIO(data))[:4]
    right, bottom, left, top, samples, depth = struct.unpack_from(">8x4I16xHB", data, data.index(_J2K_START))
    return depth % 128 + 1, bottom - top, right - left, samples
