import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...backends import progress

Pixel = tuple[int, int]


@dataclass
class Terrain:
    levels: list[list[float]]
    #: Steps across its plateau from each pixel to one with a lower neighbour. 0 in a minimum.
    steps: list[list[int]]
    connectivity: int

    def neighbors(self, y: int, x: int) -> Iterator[Pixel]:
        """In raster order."""
        for v in range(max(y - 1, 0), min(y + 2, len(self.levels))):
            for u in range(max(x - 1, 0), min(x + 2, len(self.levels[v]))):
                touches = (v, u) != (y, x) and (self.connectivity == 8 or v == y or u == x)
                if touches and not math.isnan(self.levels[v][u]):
                    yield v, u

    def downstream(self, y: int, x: int) -> Pixel:
        return min((self.levels[v][u], self.steps[v][u], (v, u)) for v, u in self.neighbors(y, x))[2]


def survey(relief: np.ndarray, connectivity: int) -> tuple[Terrain, np.ndarray]:
    """The terrain, and which pixels lie in its minima."""
    height, width = relief.shape
    levels, steps = progress.listed(relief), [[0] * width for _ in range(height)]
    terrain = Terrain(levels, steps, connectivity)
    stagnant = [[False] * width for _ in range(height)]
    draining: deque[Pixel] = deque()
    for y in progress.rows(height):
        for x, level in enumerate(levels[y]):
            if any(levels[v][u] < level for v, u in terrain.neighbors(y, x)):
                draining.append((y, x))
            else:
                stagnant[y][x] = not math.isnan(level)
    while draining:
        y, x = draining.popleft()
        for v, u in terrain.neighbors(y, x):
            if stagnant[v][u] and levels[v][u] == levels[y][x]:
                stagnant[v][u] = False
                steps[v][u] = steps[y][x] + 1
                draining.append((v, u))
    return terrain, np.array(stagnant)


def flood(terrain: Terrain, markers: np.ndarray) -> np.ndarray:
    labels = progress.listed(markers)
    for y in progress.rows(len(labels)):
        for x, level in enumerate(terrain.levels[y]):
            path = []
            v, u = y, x
            while not labels[v][u] and not math.isnan(level):
                path.append((v, u))
                v, u = terrain.downstream(v, u)
            for row, column in path:
                labels[row][column] = labels[v][u]
    return np.array(labels, np.int32)
