"""A walk over the planes of a job's images, which reaches all the goals that have the same axes."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from ..backends.base import Stream
from ..model import Later
from .goals import Goal
from .graph import Graph, nodes_of, source
from .inputs import Decoded, upload
from .terms import Dim, Feed, ancestry

#: The pixels have the last word on their shape and type. A pass keeps a graph for so many outcomes.
_GRAPHS = 4


class Pass:
    def __init__(self, dims: tuple[Dim, ...], goals: Sequence[Goal]) -> None:
        self.dims, self.goals = dims, goals
        self.terms = [term for goal in goals for term in goal.terms if term]
        self._read = [term for term in ancestry(self.terms) if term.feed]
        #: What `queue` takes a plane of.
        self.feeds: list[Feed] = [term.feed for term in self._read if term.feed]
        self.plane_bytes = sum(term.spec.plane_bytes for term in self._read)
        self._graph = functools.lru_cache(_GRAPHS)(self._build)

    def graph(self, planes: Sequence[Decoded]) -> Graph:
        return self._graph(*[(plane.shape, plane.dtype) for plane in planes])

    def queue(self, planes: Sequence[Decoded], stream: Stream) -> Later[list[Any]]:
        """For the value of each goal."""
        images = [upload(stream, plane) for plane in planes]
        results = self.graph(planes).run(stream, *images)

        def values() -> list[Any]:
            found = [later() for later in results]
            images.clear()  # they have to live as long as the results are used
            return found

        return values

    def _build(self, *found: Any) -> Graph:
        sources = {
            term: source(term.spec.plane().holding(shape, dtype.name))
            for term, (shape, dtype) in zip(self._read, found, strict=True)
        }
        nodes = nodes_of(self.terms, sources)
        results = [goal.node(*(term and nodes[term] for term in goal.terms)) for goal in self.goals]
        return Graph([*sources.values()], results)


def passes(goals: Iterable[Goal]) -> list[Pass]:
    alike = defaultdict(list)
    for goal in goals:
        alike[goal.subject.dims].append(goal)
    return [Pass(*pair) for pair in alike.items()]
