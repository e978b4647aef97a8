import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Buffer, Image
from ...model import Later
from ..statistics.cuda import from_keys
from . import layout
from .tallies import Intensities, Outlines, Tallies

kernels = Kernels(f"{__package__}.kernels")

#: So many objects come to the host unasked. More take a round trip.
FETCHED = 512
#: Before the objects are counted, there is room for one in so many pixels.
PIXELS_PER_OBJECT = 256


def room_for(labels: Image) -> int:
    return max(labels.height * labels.width // PIXELS_PER_OBJECT, FETCHED)


def tally(labels: Image, room: int, grey: Image | None) -> Later[Tallies | None]:
    """Of labels of any integer type. None if one of them is negative, or above `room`."""
    stream, dtype = labels.stream, np.dtype((grey or labels).sample_type)
    if grey is None:
        passes, fields = [["outline"]], layout.KNOWN
    else:
        passes = [["outline", "ends"], ["weights"]] if dtype.kind == "f" else [["outline", "ends", "weights"]]
        fields = layout.moments(dtype)[-1]
    table = stream.zeros((room + 1) * fields, np.int64)
    for parts in passes:
        _add(labels, grey, table, fields, parts)
    first = stream.fetch(table, (min(room, FETCHED) + 1) * fields)

    def tallies() -> Tallies | None:
        highest = int(first[0])
        if highest > room:
            return None
        used = (highest + 1) * fields
        cells = first if used <= len(first) else stream.get(table, used)
        return _read(cells[fields:used].reshape(highest, fields).T.copy(), labels.width, labels.height, dtype)

    return tallies


def add_areas(labels: Image, areas: Buffer) -> None:
    """Each at the index of its label."""
    _add(labels, None, areas, 1, ["area"])


def _add(labels: Image, grey: Image | None, table: Buffer, fields: int, parts: list[str]) -> None:
    image, room = grey or labels, table.count // fields - 1
    tiles = -(-labels.width // layout.TILE_WIDTH) * -(-labels.height // layout.TILE_HEIGHT)
    threads = 128 if grey else 256  # fewer threads get the registers for a second patch
    kernel = kernels.tally(image.sample_type, fields, *parts)
    labels.stream.launch_blocks(kernel, tiles, labels, image, table, room, threads=threads)


def _read(table: np.ndarray, width: int, height: int, dtype: np.dtype) -> Tallies:
    outlines = Outlines(*table[: layout.KNOWN])
    outlines = outlines._replace(left=width - outlines.left, top=height - outlines.top)
    if len(table) == layout.KNOWN:
        return outlines, None
    least, greatest = from_keys(~table[layout.LEAST], dtype), from_keys(table[layout.GREATEST], dtype)
    along, down, _ = layout.moments(dtype)
    sums = table[layout.TOTAL : along], table[along:down], table[down:]
    return outlines, Intensities(table[layout.KNOWN], least, greatest, *sums)
