"""A job as a graph of nodes, each checked from its inputs' specs, and the executor of such graphs."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, SupportsFloat, TypeAlias

from ..backends.base import Stream
from ..errors import UsageError
from ..model import Array, Axis, Plane, Spec
from ..operation import Step
from ..ops.slices import repeated
from .applying import apply
from .terms import Term, ancestry

_numbers = itertools.count()


@dataclass(frozen=True, eq=False)
class Node:
    """Its value is a `Plane`, or a `Later` of what is to come back to the host."""

    #: compute(stream, *the values of the inputs). A source has none.
    compute: Callable[..., Any] | None
    inputs: tuple[Node, ...]
    #: Of the plane that it gives, or is about.
    spec: Spec
    #: What its time counts towards.
    stage: str = "kernel"
    #: Whether it is worth having in a plan. One that waits for the card keeps all there from being replayed.
    planned: bool = True
    #: The step that it applies, with its lengths in pixels.
    step: Step | None = None
    #: A node is made after its inputs, so this is an order to run them in.
    number: int = field(default_factory=_numbers.__next__)


def source(spec: Spec) -> Node:
    """A plane that the graph is given."""
    if math.prod(spec.plane_shape) >= 2**31:  # labels and kernels count in 32 bits
        raise UsageError(f"an image of shape {spec.shape} has 2**31 samples or more; cut it into parts")
    return Node(None, (), spec)


def applied(step: Step, image: Node, others: Mapping[str, Node]) -> Node:
    """`others` has the further images, under the step's words for them."""
    image, *lifted = alike([image, *others.values()])
    others = dict(zip(others, lifted, strict=True))
    step = step.settled(image.spec.plane() if step.operation.by_slice else image.spec)
    spec = step.describe(image.spec, {word: node.spec for word, node in others.items()})

    def compute(stream: Stream, given: Plane, *further: Plane) -> Plane:
        """The advice so far comes along, and the last level that any step took."""
        images = dict(zip(others, further, strict=True))
        result = apply(stream, step, replace(given, advice=(), level=None), images, spec)
        advice = dict.fromkeys(hint for each in (*further, given, result) for hint in each.advice)
        level = _latest(given.level, result.level)
        return replace(result, advice=tuple(advice), level=level, slices=spec.slices)

    return Node(compute, (image, *others.values()), spec, step=step)


def alike(nodes: Sequence[Node]) -> list[Node]:
    """If one is a volume, then each plane among them stands for every slice."""
    z = next((node.spec.axes[0] for node in nodes if node.spec.volume), None)

    def lifted(node: Node, z: Axis) -> Node:
        spec = replace(node.spec.plane(z), kind=node.spec.kind)
        return Node(functools.partial(repeated, count=z.length), (node,), spec)

    return [node if z is None or node.spec.volume else lifted(node, z) for node in nodes]


def nodes_of(terms: Sequence[Term], sources: Mapping[Term, Node]) -> dict[Term, Node]:
    """For a plane of each of these, and of all that they are made from. `sources` has those that are read."""
    nodes = dict(sources)
    for term in ancestry(terms):
        if term.step:
            image, *further = (nodes[each] for each in term.inputs)
            nodes[term] = applied(term.step, image, dict(zip(term.words, further, strict=True)))
    return nodes


class _Latest(NamedTuple):
    """Of two levels that may still lie on the card."""

    earlier: SupportsFloat
    later: SupportsFloat

    def __float__(self) -> float:
        return later if math.isfinite(later := float(self.later)) else float(self.earlier)


def _latest(earlier: SupportsFloat | None, later: SupportsFloat | None) -> SupportsFloat | None:
    return later if earlier is None else earlier if later is None else _Latest(earlier, later)


#: Nodes in their order, each with the inputs that no later one needs.
_Schedule: TypeAlias = list[tuple[Node, list[Node]]]


class Graph:
    """The nodes that its results need. To a backend, it is the key of a plan."""

    def __init__(self, sources: Sequence[Node], results: Sequence[Node | None]) -> None:
        self.sources, self.results = sources, results
        needed = {node for node in results if node}
        unvisited = list(needed)
        while unvisited:
            unvisited += (found := set(unvisited.pop().inputs) - needed)
            needed |= found
        nodes = sorted(needed - set(sources), key=lambda node: node.number)
        unplanned: list[Node] = []
        for node in nodes:
            if not node.planned or any(each in unplanned for each in node.inputs):
                unplanned.append(node)
        nodes.sort(key=unplanned.__contains__)
        #: In the order in which they run.
        self.nodes = nodes
        last_users = {each: node for node in nodes for each in node.inputs if each not in results}
        schedule = [
            (node, [each for each in set(node.inputs) if last_users.get(each) is node]) for node in nodes
        ]
        planned = len(nodes) - len(unplanned)
        self._planned, self._unplanned = schedule[:planned], schedule[planned:]

    def run(self, stream: Stream, *images: Array) -> list[Any]:
        """Queue the work on an image for each source. The results' values hold until the next run."""
        values = _evaluate(stream, self._unplanned, dict(stream.replayed(self, self._plan, *images)))
        return [node and values[node] for node in self.results]

    def source_values(self, images: Sequence[Array]) -> dict[Node, Any]:
        return {
            node: Plane(image, voids=node.spec.no_data_in_band, slices=node.spec.slices)
            for node, image in zip(self.sources, images, strict=True)
        }

    def _plan(self, stream: Stream, *images: Array) -> dict[Node, Any]:
        return _evaluate(stream, self._planned, self.source_values(images))


def _evaluate(stream: Stream, schedule: _Schedule, values: dict[Node, Any]) -> dict[Node, Any]:
    for node, spent in schedule:
        assert node.compute
        with stream.stage(node.stage):
            values[node] = node.compute(stream, *(values[each] for each in node.inputs))
        for each in spent:
            del values[each]
    return values
