from typing import Any

from ...backends.cuda.intrinsics import Pixels, f32, f64, grid_stride, i32, i64, kernel, select, unrolled
from ...backends.cuda.memory import TILE_BYTES
from ...backends.cuda.samples import load_samples, store_samples


def _byte(value: Any) -> Any:
    return i32(select(value > 0, select(value < 255, value, 255), 0))


@unrolled
def _map_span(source: Pixels, target: Pixels, span: Any, colour: Any, alpha: Any) -> None:
    count = TILE_BYTES // target.data.dtype.itemsize
    first = i64(span) * count
    second, fourth = (
        [select(is_alpha, a, c) for a, c in zip(alpha, colour, strict=True)]
        for is_alpha in (source.channels == 2, source.channels & 1 == 0)
    )
    lines = [colour, second, colour, fourth] * (count // 4)
    samples = zip(load_samples(source.data, first, count), lines, strict=True)
    values = [(f64(value) - low) * gain + offset for value, (low, gain, offset) in samples]
    narrowed = f32 if target.data.dtype.kind == "f" else _byte
    store_samples(target.data, first, [narrowed(value) for value in values])


@kernel
def along(
    source: Pixels,
    target: Pixels,
    spans: int,
    low: float,
    gain: float,
    offset: float,
    alpha_low: float,
    alpha_gain: float,
    alpha_offset: float,
) -> None:
    """A thread owns 16 bytes of the result. The images have one pitch, so rows and padding do not matter."""
    for span in grid_stride(spans):
        _map_span(source, target, span, (low, gain, offset), (alpha_low, alpha_gain, alpha_offset))
