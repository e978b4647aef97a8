from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...backends.cuda.kernel import Kernel, Kernels
from ...backends.cuda.stream import Buffer, Image
from .terrain import LISTS, SHORTEST_TUNNEL, TILE, TOUCHING, Terrain, level_type

kernels = Kernels(f"{__package__}.kernels")
boruvka = Kernels(f"{__package__}.boruvka")
corridors = Kernels(f"{__package__}.corridors")

#: The rounds after which a plateau is long enough to pay for a search for corridors.
PATIENCE = 28
#: Through how many tiles a block follows a narrow plateau, before it leaves it to the next round.
LONGEST_CHASE = 32
#: The threads of a block that meets the others often. Fewer blocks meet sooner.
THREADS = 1024


def overlap(image: Image, other: Image) -> Image:
    """The pixels where both are nonzero, and not NaN."""
    both = image.stream.image(image.shape, bool)
    image.stream.launch(kernels.overlap, _pixels(image), image, other, both)
    return both


def survey(relief: Image, connectivity: int) -> tuple[Terrain, Image]:
    """The terrain, and which pixels lie in its minima."""
    terrain, _, worklist = _slopes(relief, None, connectivity)
    _cross_plateaus(terrain, worklist, connectivity, _barrier(relief))
    minima = relief.stream.image(relief.shape, bool)
    quads = relief.height * relief.pitch // 4
    relief.stream.launch(kernels.find_minima, quads, terrain.steps, quads, minima)
    return terrain, minima


def fill_shallows(relief: Image, depth: float, connectivity: int) -> Image:
    """The reconstruction by erosion of relief + depth."""
    return _fill(relief, None, None, depth, connectivity, _barrier(relief))


def reopen(terrain: Terrain, filled: Image, relief: Image, minima: Image, connectivity: int) -> Terrain:
    """The terrain once the minima of `filled` are back at the relief's levels. No plateau's steps change."""
    filled.stream.launch(boruvka.empty_minima, _pixels(filled), relief, minima, filled)
    return Terrain(_slopes(filled, None, connectivity)[0].outlets, terrain.steps)


def flood_from(relief: Image, markers: Image, mask: Image | None, connectivity: int) -> Image:
    barrier = _barrier(relief)
    levels = _fill(relief, markers, mask, 0, connectivity, barrier)
    terrain, labels, worklist = _slopes(levels, markers, connectivity)
    del levels
    _cross_plateaus(terrain, worklist, connectivity, barrier)
    return flood(terrain, labels, barrier)


def flood(terrain: Terrain, markers: Image, barrier: Buffer | None = None) -> Image:
    """Spreads the markers' labels, in place."""
    stream, pixels = markers.stream, _pixels(markers)
    links = stream.empty(pixels, np.int32)
    stream.launch(kernels.link_downstream, pixels, *terrain, markers, links)
    _repeat(kernels.follow_links, pixels, links, markers, barrier or _barrier(markers))
    return markers


def _pixels(image: Image) -> int:
    return image.height * image.width


def _tiles(image: Image) -> int:
    return -(-image.height // TILE) * -(-image.width // TILE)


def _barrier(image: Image) -> Buffer:
    return image.stream.zeros(1, np.int32)


def _empty(image: Image, dtype: DTypeLike) -> Image:
    """What a kernel gets for an image that is left out."""
    return image.stream.image((0, 0), dtype)


def _repeat(kernel: Kernel, pixels: int, *arguments: Any) -> None:
    """Launch a kernel whose threads share out the pixels, for as many rounds as it takes."""
    arguments[0].stream.launch_cooperative(kernel, -(-pixels // THREADS), *arguments, threads=THREADS)


def _fill(
    relief: Image, markers: Image | None, mask: Image | None, depth: float, connectivity: int, barrier: Buffer
) -> Image:
    """The level at which water reaches each pixel, from `depth` above each marker, or above any pixel."""
    stream, pixels, dtype = relief.stream, _pixels(relief), level_type(relief.dtype)
    levels, seeds = stream.image(relief.shape, dtype), stream.image(relief.shape, dtype)
    layers = mask or _empty(relief, bool), markers or _empty(relief, np.int32)
    stream.launch(boruvka.lift, pixels, relief, *layers, dtype.type(depth), levels, seeds)
    exits, basins, active = (stream.empty(pixels, each) for each in (np.uint16, np.int32, np.int32))
    stream.launch(boruvka.link_down, pixels, levels, seeds, TOUCHING[connectivity], exits, basins, active)
    spill_levels, receivers = stream.empty(pixels, f"u{dtype.itemsize}"), stream.empty(pixels, np.uint32)
    arguments = (levels, seeds, exits, basins, active, spill_levels, receivers, barrier)
    _repeat(boruvka.fill_basins, pixels, *arguments)
    return levels


def _slopes(relief: Image, markers: Image | None, connectivity: int) -> tuple[Terrain, Image, Buffer]:
    """The terrain with its plateaus still stagnant, the markers that count, and a worklist of the tiles."""
    stream = relief.stream
    terrain = Terrain(stream.image(relief.shape, np.uint8), stream.image(relief.shape, np.int32))
    markers = markers or _empty(relief, np.int32)
    labels = stream.image(markers.shape, np.int32)
    worklist = stream.zeros(LISTS + 3 * _tiles(relief), np.int32)
    arguments = (relief, TOUCHING[connectivity], markers, *terrain, labels, worklist)
    stream.launch(kernels.find_outlets, _pixels(relief), *arguments)
    return terrain, labels, worklist


def _cross_plateaus(terrain: Terrain, worklist: Buffer, connectivity: int, barrier: Buffer) -> None:
    """Few reliefs need tunnels, but only the card learns which. So they always get their memory."""
    stream, pixels = worklist.stream, _pixels(terrain.steps)
    skeleton, arcs = stream.image(terrain.steps.shape, np.uint8), stream.empty(2 * pixels, np.int64)
    tunnels, count = stream.empty(2 * pixels // SHORTEST_TUNNEL, np.uint32), stream.empty(1, np.int32)
    shared = (*terrain, worklist, skeleton, arcs, tunnels, count, barrier)

    def cross(first_turn: int, end_turn: int, tunnelling: bool) -> None:
        arguments = (*shared, first_turn, end_turn, LONGEST_CHASE, tunnelling)
        stream.launch_cooperative(corridors.cross_plateaus, _tiles(skeleton), *arguments, threads=4 * TILE)

    first = 2  # round 1 only marks the plateaus in the worklist
    cross(first, first + PATIENCE, tunnelling=False)
    _repeat(corridors.dig_tunnels, pixels, *shared, first + PATIENCE, connectivity == 8)
    cross(first + PATIENCE, 2**31 - 1, tunnelling=True)
