"""A walk over the planes of a job's images, which reaches all the goals that have the same axes."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from ..backends.base import Stream
from ..model import Later
from .goals import Goal
from .graph import Graph, Node, alike, nodes_of
from .inputs import Decoded, upload
from .terms import Dim, Feed, ancestry
from .volumes import Grid

#: The pixels have the last word on their shape and type. A pass keeps a graph for so many outcomes.
_GRAPHS = 4


class Pass:
    def __init__(self, dims: tuple[Dim, ...], goals: Sequence[Goal], grid: Grid) -> None:
        #: It steps along `dims`, and takes the planes along `z` together.
        self.dims, self.z = grid.steps(dims), grid.z if grid.z in dims else None
        self.goals, self.grid = goals, grid
        self.terms = [term for goal in goals for term in goal.terms if term]
        self._read = [term for term in ancestry(self.terms) if term.feed]
        #: What `queue` takes a plane or a volume of, and the specs of those.
        self.feeds: list[Feed] = [term.feed for term in self._read if term.feed]
        self.specs = [replace(grid.seen(term), may_tile=True) for term in self._read]
        self.plane_bytes = sum(spec.plane_bytes for spec in self.specs)
        self.output_bytes = sum(
            grid.seen(goal.subject).plane_bytes for goal in goals if goal.kind == "output"
        )
        self._graph = functools.lru_cache(_GRAPHS)(self._build)

    def check(self) -> Graph:
        """From the headers. The graph is kept, since the pixels are nearly always as those say."""
        import numpy as np

        return self._graph(*[(spec.plane_shape, np.dtype(spec.dtype)) for spec in self.specs])

    def graph(self, planes: Sequence[Decoded]) -> Graph:
        return self._graph(*[(plane.shape, plane.dtype) for plane in planes])

    def queue(self, planes: Sequence[Decoded], stream: Stream) -> Later[list[Any]]:
        """For the value of each goal."""
        graph = self.graph(planes)
        images = [upload(stream, plane) for plane in planes]
        results = graph.run(stream, *images)

        def values() -> list[Any]:
            found = [later() for later in results]
            images.clear()  # they have to live as long as the results are used
            return found

        return values

    def _build(self, *found: Any) -> Graph:
        sources = {
            term: Node(None, (), spec.holding(shape, dtype.name))
            for term, spec, (shape, dtype) in zip(self._read, self.specs, found, strict=True)
        }
        nodes, results = nodes_of(self.terms, sources), []
        for goal in self.goals:
            given = iter(alike([nodes[term] for term in goal.terms if term]))
            results.append(goal.node(*(term and next(given) for term in goal.terms)))
        return Graph([*sources.values()], results)


def passes(goals: Iterable[Goal], grid: Grid) -> list[Pass]:
    together = defaultdict(list)
    for goal in goals:
        together[goal.subject.dims].append(goal)
    return [Pass(*pair, grid) for pair in together.items()]
