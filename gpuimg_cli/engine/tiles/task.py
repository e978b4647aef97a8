"""A job under way in tiles: from the files' bands, through the graph's nodes, to the writers."""

from __future__ import annotations

import functools
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any

from ... import formats
from ...model import Spec
from ..goals import Goal
from ..graph import Graph, Node
from ..output import Output
from ..passes import Pass
from ..pipeline import Pipeline
from ..task import Machine, Reached, Task
from ..terms import Place, places
from . import outputs, sizing
from .inputs import Supply
from .stream import TileStream
from .sweep import Runner, here

#: The readers' caches may take one part in so many of the memory, and the tiles get no less.
_CACHES_SHARE = 4
#: With smaller bands, a projection would spend its time in calls.
_LEAST_BUFFER = 16 << 20


class TiledTask(Task):
    """For each plane or volume it gives the outputs' bands, and after them the other goals' values."""

    def __init__(
        self,
        task: Task,
        pipeline: Pipeline,
        targets: Sequence[formats.Format | None],
        memory: int,
        run: Runner | None,
    ) -> None:
        super().__init__(task.passes, {}, {}, task.labels, task.placings)
        self.images, self._targets, self._run = task.images, targets, run
        self._pipeline, self._memory = pipeline, memory
        self._buffer_bytes = max(memory // (2 * _CACHES_SHARE), _LEAST_BUFFER)

    def in_slices(
        self, writers: Mapping[int, Callable[[Any], object]], specs: Sequence[Spec | None]
    ) -> dict[int, Callable[[Any], object]]:
        takers = dict(writers)
        for goal in (goal for each in self.passes if each.z for goal in each.goals if goal.kind == "output"):
            shelf = self._held.enter_context(formats.Shelf(goal.subject.spec, self._buffer_bytes))
            takers[goal.number] = outputs.slicing(goal.subject, self.grid, shelf, writers[goal.number])
        return takers

    def run(self, machine: Machine) -> Generator[list[Reached], None, None]:
        with self._held:
            for walk in self.passes:
                yield from self._in_tiles(walk, machine)

    def _in_tiles(self, walk: Pass, machine: Machine) -> Iterator[list[Reached]]:
        for feed in walk.feeds:
            self._project(feed.image, machine)
        with Supply(walk, self.images, machine, self._memory // _CACHES_SHARE) as supply:
            for number, place in enumerate(places(walk.dims)):
                with supply.at(place) as files:
                    yield from self._reach(walk, number, place, files, machine)

    @functools.cached_property
    def _chunk_depth(self) -> int:
        """Workers have no cache, so each of their tiles decodes all the chunks that it reaches into."""
        files = (each for each in self.images.values() if self._run and isinstance(each, formats.Source))
        return max((blocks.grain.planes for each in files if (blocks := each.by_blocks())), default=1)

    def _for_tiles(self, walk: Pass) -> int:
        """The memory that the readers and the writers leave."""
        gathered = sum(
            sizing.gathered_bytes(self.grid.seen(goal.subject), target)
            for goal in walk.goals
            if goal.kind == "output" and (target := self._targets[goal.number])
        )
        return max(self._memory - self._memory // _CACHES_SHARE - gathered, self._memory // _CACHES_SHARE)

    def _reach(
        self, walk: Pass, number: int, place: Place, files: list[Any], machine: Machine
    ) -> Iterator[list[Reached]]:
        graph = walk.graph(files)
        tiling = sizing.tiling(graph, self._pipeline, self._for_tiles(walk), self._chunk_depth)
        tiles = TileStream(
            self._run or functools.partial(here, machine),
            bool(walk.z),
            outputs.in_whole_strips(tiling.height, walk),
            tiling.most,
        )
        values = _evaluated(graph, [file.tiled(tiles) for file in files], tiles, tiling.margins)
        bands: list[Reached] = []

        def note(goal: Goal, band: Output) -> None:
            bands.append(Reached(goal, number, place, band))

        others = []
        for goal, node in zip(walk.goals, graph.results, strict=True):
            assert node
            if goal.kind == "output" and (target := self._targets[goal.number]):
                outputs.queue(values[node.inputs[0]], target, functools.partial(note, goal))
            else:
                others.append((goal, values[node]))
        with closing(tiles.sweeping()) as sweep:
            for _ in sweep:
                yield bands
                bands.clear()
        yield [Reached(goal, number, place, self._placed(goal, place, later())) for goal, later in others]


def _evaluated(
    graph: Graph, images: list[Any], tiles: TileStream, margins: Mapping[Node, int]
) -> dict[Node, Any]:
    """The value of each node, but for those that would download a whole output."""
    values = graph.source_values(images)
    for node in graph.nodes:
        if node.compute and node.stage != "download":
            tiles.margin = margins[node]
            values[node] = node.compute(tiles, *(values[each] for each in node.inputs))
    return values
