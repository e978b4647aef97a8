import itertools
from typing import Any

import numpy as np

from ...backends.cuda.kernel import Kernel, Kernels
from ...backends.cuda.memory import Buffer, Image
from .terrain import SHORTEST_TUNNEL, TILE, TOUCHING, Terrain, level_type

kernels = Kernels(f"{__package__}.kernels")
boruvka = Kernels(f"{__package__}.boruvka")
plateaus = Kernels(f"{__package__}.plateaus")
corridors = Kernels(f"{__package__}.corridors")

#: Rounds queued for one round trip: at first enough for small plateaus, then twice as many each time.
FIRST_ROUNDS, MOST_ROUNDS = 4, 64
#: The rounds after which a plateau is long enough to pay for a search for corridors.
PATIENCE = 28
#: Through how many tiles a block follows a narrow plateau, before it leaves it to the next round.
LONGEST_CHASE = 32
#: The links that a thread follows in one round of pointer jumping.
JUMPS = 15
#: The same where each round costs a round trip.
ROOT_JUMPS = 63


def overlap(image: Image, other: Image) -> Image:
    """The pixels where both are nonzero, and not NaN."""
    both = image.stream.image(image.shape, bool)
    image.stream.launch(kernels.overlap, _pixels(image), image, other, both)
    return both


def survey(relief: Image, connectivity: int) -> tuple[Terrain, Image]:
    """The terrain, and which pixels lie in its minima."""
    terrain, due = _slopes(relief, connectivity)
    _cross_plateaus(terrain, due, connectivity)
    minima = relief.stream.image(relief.shape, bool)
    relief.stream.launch(kernels.find_minima, _pixels(relief), terrain.steps, minima)
    return terrain, minima


def fill_shallows(relief: Image, depth: float, connectivity: int) -> Image:
    """The reconstruction by erosion of relief + depth."""
    levels = _lifted(relief, 0)
    _fill(levels, _lifted(relief, depth), connectivity)
    return levels


def reopen(terrain: Terrain, filled: Image, relief: Image, minima: Image, connectivity: int) -> Terrain:
    """The terrain once the minima of `filled` are back at the relief's levels. No plateau's steps change."""
    filled.stream.launch(boruvka.empty_minima, _pixels(filled), _lifted(relief, 0), minima, filled)
    return Terrain(_slopes(filled, connectivity)[0].outlets, terrain.steps)


def flood_from(relief: Image, markers: Image, mask: Image | None, connectivity: int) -> Image:
    stream, pixels = relief.stream, _pixels(relief)
    levels = _lifted(relief, 0)
    if mask is not None:
        stream.launch(boruvka.wall_off, pixels, mask, levels)
    seeds = stream.image(levels.shape, levels.dtype)
    stream.launch(boruvka.find_seeds, pixels, markers, levels, seeds)
    _fill(levels, seeds, connectivity)

    terrain, due = _slopes(levels, connectivity)
    labels = stream.image(levels.shape, np.int32)
    stream.launch(kernels.place_markers, pixels, markers, levels, terrain.steps, labels)
    del levels, seeds
    _cross_plateaus(terrain, due, connectivity)
    return flood(terrain, labels)


def flood(terrain: Terrain, markers: Image) -> Image:
    """Spreads the markers' labels, in place."""
    stream, pixels = markers.stream, _pixels(markers)
    links = stream.empty(pixels, np.int32)
    stream.launch(kernels.link_downstream, pixels, *terrain, markers, links)
    _jump(kernels.jump, pixels, links, markers)
    return markers


def _pixels(image: Image) -> int:
    return image.height * image.width


def _jump(kernel: Kernel, pixels: int, links: Buffer, argument: Any) -> None:
    """Each round makes the links JUMPS + 1 times as long, and no path is longer than the image is large."""
    last_due = links.stream.zeros(1, np.int32)
    turn = 0
    while (JUMPS + 1) ** turn < pixels:
        links.stream.launch(kernel, pixels, links, argument, JUMPS, last_due, turn)
        turn += 1


def _lifted(relief: Image, rise: float) -> Image:
    dtype = level_type(relief.dtype)
    levels = relief.stream.image(relief.shape, dtype)
    relief.stream.launch(boruvka.lift, _pixels(relief), relief, dtype.type(rise), levels)
    return levels


def _fill(levels: Image, seeds: Image, connectivity: int) -> None:
    """Raises each pixel to the level at which water from the seeds reaches it, if any does."""
    stream, pixels = levels.stream, _pixels(levels)
    ways, basins = stream.empty(pixels, np.uint16), stream.empty(pixels, np.int32)
    spill_levels, targets = stream.empty(pixels, f"u{levels.dtype.itemsize}"), stream.empty(pixels, np.uint32)
    stream.launch(boruvka.link_down, pixels, levels, seeds, TOUCHING[connectivity], ways, basins)
    go_on, turns = stream.zeros(1, np.int32), itertools.count(1)

    def asks_for_more(kernel: Kernel, *arguments: Any) -> bool:
        stream.launch(kernel, pixels, *arguments, go_on, turn := next(turns))
        return bool(stream.get(go_on)[0] == turn)

    while True:
        while asks_for_more(boruvka.find_roots, basins, pixels, ROOT_JUMPS, spill_levels, targets):
            pass
        stream.launch(boruvka.find_spill_levels, pixels, levels, seeds, basins, ways, spill_levels)
        stream.launch(boruvka.find_targets, pixels, levels, seeds, basins, ways, spill_levels, targets)
        if not asks_for_more(boruvka.spill, spill_levels, targets, levels, basins):
            return


def _slopes(relief: Image, connectivity: int) -> tuple[Terrain, Buffer]:
    """The terrain with all its plateaus still stagnant, and a 1 for each tile that has any."""
    stream = relief.stream
    terrain = Terrain(stream.image(relief.shape, np.uint8), stream.image(relief.shape, np.int32))
    due = stream.zeros(-(-relief.height // TILE) * -(-relief.width // TILE), np.int32)
    stream.launch(kernels.find_outlets, _pixels(relief), relief, TOUCHING[connectivity], *terrain, due)
    return terrain, due


def _cross_plateaus(terrain: Terrain, due: Buffer, connectivity: int) -> None:
    """Sweeps from tile to tile, and if that takes long, again with tunnels through the corridors."""
    if _settle(terrain, due, first_turn=1, patience=PATIENCE):
        return
    stream, steps, pixels = due.stream, terrain.steps, _pixels(terrain.steps)
    skeleton, arcs = stream.image(steps.shape, np.uint8), stream.empty(2 * pixels, np.int64)
    tunnels, count = stream.empty(2 * pixels // SHORTEST_TUNNEL, np.uint32), stream.zeros(1, np.int32)
    stream.launch(corridors.find_skeleton, pixels, *terrain, connectivity == 8, skeleton)
    stream.launch(corridors.narrow_skeleton, pixels, steps, skeleton)
    stream.launch(corridors.start_arcs, pixels, skeleton, arcs)
    _jump(corridors.extend_arcs, pixels, arcs, pixels)
    stream.launch(corridors.dig_tunnels, pixels, arcs, skeleton, tunnels, count)
    _settle(Terrain(skeleton, steps), stream.zeros(due.count, np.int32), tunnels=(tunnels, count, arcs))
    stream.launch(corridors.measure_corridors, pixels, arcs, steps)
    _settle(terrain, stream.zeros(due.count, np.int32))  # for the spare pixels


def _settle(
    terrain: Terrain,
    due: Buffer,
    first_turn: int = 0,
    patience: float = np.inf,
    tunnels: tuple[Buffer, ...] = (),
) -> bool:
    """Whether the steps came to rest.

    `due` holds the last round in which each tile has to be settled, so from round 0 zeros stand for all.
    """
    stream = due.stream
    last_due = stream.zeros(1, np.int32)
    turns, rounds = itertools.count(first_turn), FIRST_ROUNDS
    while True:
        for turn in itertools.islice(turns, rounds):
            arguments = (due, last_due, turn)
            stream.launch_blocks(
                plateaus.settle, due.count, *terrain, LONGEST_CHASE, *arguments, threads=4 * TILE
            )
            if tunnels:
                stream.launch(corridors.pass_tunnels, due.count, *tunnels, terrain.steps, *arguments)
        at_rest = bool(stream.get(last_due)[0] <= turn)
        if at_rest or turn >= patience:
            return at_rest
        rounds = min(2 * rounds, MOST_ROUNDS)
