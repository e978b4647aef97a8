import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Buffer, Image
from .terrain import TILE, TOUCHING, Terrain

kernels = Kernels(f"{__package__}.kernels")
plateaus = Kernels(f"{__package__}.plateaus")

#: Rounds queued for one round trip: at first enough for small plateaus, then twice as many each time.
FIRST_ROUNDS, MOST_ROUNDS = 4, 64
#: Through how many tiles a block follows a narrow plateau, before it leaves it to the next round.
LONGEST_CHASE = 32
#: The links that a thread follows in one round of pointer jumping.
JUMPS = 15


def survey(relief: Image, connectivity: int) -> tuple[Terrain, Image]:
    """The terrain, and which pixels lie in its minima."""
    stream, pixels = relief.stream, relief.height * relief.width
    terrain = Terrain(stream.image(relief.shape, np.uint8), stream.image(relief.shape, np.int32))
    due = stream.zeros(-(-relief.height // TILE) * -(-relief.width // TILE), np.int32)
    stream.launch(kernels.find_outlets, pixels, relief, TOUCHING[connectivity], *terrain, due)
    _cross_plateaus(terrain, due)
    minima = stream.image(relief.shape, bool)
    stream.launch(kernels.find_minima, pixels, terrain.steps, minima)
    return terrain, minima


def _cross_plateaus(terrain: Terrain, due: Buffer) -> None:
    """`due` holds the last round, counted from 1, in which each tile has to be settled."""
    stream = due.stream
    last_due = stream.zeros(1, np.int32)
    done, rounds = 0, FIRST_ROUNDS
    while True:
        for turn in range(done + 1, done + rounds + 1):
            arguments = (*terrain, LONGEST_CHASE, due, last_due, turn)
            stream.launch_blocks(plateaus.settle, due.count, *arguments, threads=4 * TILE)
        done, rounds = done + rounds, min(2 * rounds, MOST_ROUNDS)
        if stream.get(last_due)[0] <= done:
            return


def flood(terrain: Terrain, markers: Image) -> Image:
    """Spreads the markers' labels, in place."""
    stream, pixels = markers.stream, markers.height * markers.width
    links = stream.empty(pixels, np.int32)
    stream.launch(kernels.link_downstream, pixels, *terrain, markers, links)
    # Each round makes the links JUMPS + 1 times as long, and no path is longer than the image is large.
    last_due = stream.zeros(1, np.int32)
    turn = 0
    while (JUMPS + 1) ** turn < pixels:
        stream.launch(kernels.jump, pixels, links, markers, JUMPS, last_due, turn)
        turn += 1
    return markers
