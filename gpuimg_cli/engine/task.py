"""One job under way: its planes go from the files to the backend, and what comes of them is handed on."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from .. import formats
from ..backends.base import Backend, Stream
from ..model import Later, Plane, Spec
from . import measuring, output
from .goals import Goal
from .inputs import Decoded, Shared, upload
from .passes import Pass
from .terms import Dim, Feed, Key, Place, Projection, Term, depth_of, places, strides
from .volumes import assembled
from .world import Placing

if TYPE_CHECKING:
    import numpy as np

_Result = TypeVar("_Result")
#: What a projection holds at most: the band that is read, the one that is reduced, and a shelf.
_PROJECTING = 3 * (128 << 20)
#: The host decodes a plane of up to so many bytes in the time that a card takes to open.
_DECODED_MEANWHILE = 16 << 20


class Machine(Protocol):
    """The batch that a task is part of."""

    #: The name that its backend will probably have, or "".
    expected: str

    def backend(self, wait: bool) -> Backend | None:
        """None while it is being opened, unless that is waited for."""

    def reading(self) -> AbstractContextManager[object]: ...

    def compute(self, size: int, work: Callable[[Stream], Later[_Result]]) -> _Result:
        """Queue the work, and wait for it. `size` is the bytes that it uploads."""


class Reached(NamedTuple):
    """A goal's value for one plane of its subject."""

    goal: Goal
    plane: int
    place: Place
    value: Any

    @property
    def position(self) -> tuple[int | None, int | None, int | None]:
        """The plane's time, slice and channel, where it has them."""
        named = {dim.name: index for dim, index in self.place.items()}
        depth = depth_of(self.goal.subject.dims)  # a volume has no place along it
        return (
            named.get("time"),
            depth and self.place.get(depth),
            named.get("channel", self.goal.subject.channel),
        )


class Task:
    """`labels` has the images that give a palette's indices. With `placings` there is one for each table."""

    #: The most that a shelf has in memory, and a projection in a band, where memory is short.
    _buffer_bytes: int | None = None

    def __init__(
        self,
        passes: Sequence[Pass],
        files: Mapping[Key, formats.Planes],
        shared: Mapping[Key, Shared],
        labels: Collection[Key],
        placings: Sequence[Placing] = (),
    ) -> None:
        self.passes, self.labels, self._shared = passes, labels, shared
        self.grid, self.placings = passes[0].grid, placings
        self.images = dict[Key | Projection, formats.Planes](files.items())
        #: What the steps before a projection advised.
        self.advice: dict[str, None] = {}
        self._held = ExitStack()

    @property
    def nbytes(self) -> int:
        """Of pixels on the host at once."""
        feeds = [feed for each in self.passes for feed in each.feeds]
        read = sum(image.nbytes for key, image in self.images.items() if key not in self._shared)
        stacks = {feed.image.source.spec for feed in feeds if isinstance(feed.image, Projection)}
        return (
            2 * read
            + max(each.plane_bytes for each in self.passes) * (len(feeds) > 1 or bool(self.grid.z))
            + sum(min(2 * spec.planes * spec.plane_bytes, _PROJECTING) for spec in stacks)
            + sum(each.output_bytes for each in self.passes)
        )

    def in_slices(
        self, writers: Mapping[int, Callable[[Any], object]], specs: Sequence[Spec | None]
    ) -> dict[int, Callable[[Any], object]]:
        """From the outputs' writers of planes, to functions that take what a pass gives."""
        takers = dict(writers)
        for goal in (goal for each in self.passes for goal in each.goals if goal.kind == "output"):
            if (spec := specs[goal.number]) and len(spec.stack) == len(goal.subject.dims):  # it is no picture
                takers[goal.number] = self.grid.slicing(goal.subject.dims, writers[goal.number])
        return takers

    def run(self, machine: Machine) -> Generator[list[Reached], None, None]:
        """What each plane of each pass gives."""
        with self._held:
            for each in self.passes:
                yield from self._walk(each, machine)

    def planes(self, walk: Pass, machine: Machine | None) -> Generator[list[Decoded], None, None]:
        """For each place of the pass, a plane or a volume of each feed. Without a machine, all are arrays."""
        if not walk.z:
            yield from self._planes(walk, walk.dims, machine)
            return
        import numpy as np

        backend = machine and machine.backend(wait=False)
        tall, allocate = [spec.volume for spec in walk.specs], backend.allocate if backend else np.empty
        with closing(self._planes(walk, (*walk.dims, walk.z), None)) as slices:
            volumes = assembled(slices, walk.z.length, tall, allocate)
            for _ in places(walk.dims):
                with machine.reading() if machine else nullcontext():
                    found = [next(volumes)]
                yield found.pop()

    def _planes(
        self, walk: Pass, dims: Sequence[Dim], machine: Machine | None
    ) -> Generator[list[Decoded], None, None]:
        numbers = [[feed.number(place) for feed in walk.feeds] for place in places(dims)]
        with ExitStack() as held:
            supplies = {}
            for image in dict.fromkeys(feed.image for feed in walk.feeds):
                own = [at for at, feed in enumerate(walk.feeds) if feed.image == image]
                wanted = [sorted({each[at] for at in own}) for each in numbers]
                supplies[image] = held.enter_context(closing(self._supply(image, wanted, machine)))
            for each in numbers:
                with machine.reading() if machine else nullcontext():
                    found = {image: next(supply) for image, supply in supplies.items()}
                yield [found[feed.image][number] for feed, number in zip(walk.feeds, each, strict=True)]
                del found

    def _walk(self, walk: Pass, machine: Machine) -> Iterator[list[Reached]]:
        for feed in walk.feeds:
            self._project(feed.image, machine)
        with closing(self.planes(walk, machine)) as supply:
            for number, place in enumerate(places(walk.dims)):
                values = machine.compute(walk.plane_bytes, functools.partial(walk.queue, next(supply)))
                yield [
                    Reached(goal, number, place, self._placed(goal, place, values.pop(0)))
                    for goal in walk.goals
                ]

    def _placed(self, goal: Goal, place: Place, value: Any) -> Any:
        return self.placings[goal.number](value, place) if self.placings and goal.kind == "table" else value

    def _supply(
        self, key: Key | Projection | None, wanted: list[list[int]], machine: Machine | None
    ) -> Generator[dict[int, Decoded], None, None]:
        """Planes that are wanted twice running are read once."""
        runs = [(numbers, len([*run])) for numbers, run in itertools.groupby(wanted)]
        with closing(self._in_order(key, [each for run, _ in runs for each in run], machine)) as planes:
            for numbers, count in runs:
                yield from itertools.repeat({number: next(planes) for number in numbers}, count)

    def _in_order(
        self, key: Key | Projection | None, numbers: list[int], machine: Machine | None
    ) -> Generator[Decoded, None, None]:
        """The first files are read while the backend opens. Only large ones count on its help."""
        if key is None:
            import numpy as np

            return (np.full((1, 1), number, np.int32) for number in numbers)
        if not isinstance(key, Projection) and (shared := self._shared.get(key)) and shared.held:
            return shared.planes(numbers, machine.backend(wait=True) if machine else None)
        backend, image = machine.backend(wait=False) if machine else None, self.images[key]
        allocate, name = (backend.allocate, backend.name) if backend else (None, "")
        if machine and not backend and image.spec.plane_bytes > _DECODED_MEANWHILE:
            name = machine.expected
        return formats.in_order(image, numbers, allocate, indices=key in self.labels, backend=name)

    def _project(self, image: Key | Projection | None, machine: Machine) -> None:
        """Band by band, onto a shelf."""
        if not isinstance(image, Projection) or image in self.images:
            return
        import numpy as np

        stack, along = image.source, image.along
        if stack.feed and stack.feed.image is not None:
            self._project(stack.feed.image, machine)
            frames, feed = self.images[stack.feed.image], stack.feed
        else:
            frames, feed = self._shelved(stack, machine), Feed(None, strides(stack.dims))
        others = [dim for dim in stack.dims if dim != along]
        groups = [
            [feed.number({**at, along: index}) for index in range(along.length)] for at in places(others)
        ]
        shelf = self.images[image] = self._held.enter_context(formats.Shelf(image.spec, self._buffer_bytes))
        backend = machine.backend(wait=True)
        allocate = backend.allocate if backend else None
        with closing(formats.in_bands(frames, groups, allocate, self._buffer_bytes)) as bands:
            for _ in groups:
                rows: list[np.ndarray] = []
                while sum(map(len, rows)) < image.spec.height:
                    with machine.reading():
                        band = next(bands)
                    rows.append(machine.compute(band.nbytes, functools.partial(_reduced, image, band)))
                    del band
                shelf.add(np.concatenate(rows))

    def _shelved(self, stack: Term, machine: Machine) -> formats.Planes:
        shelf = self._held.enter_context(formats.Shelf(stack.spec, self._buffer_bytes))
        goals = [
            Goal("output", 0, stack, output.downloaded, [stack]),
            Goal("advice", 0, stack, measuring.facts, [stack]),
        ]
        add = self.grid.slicing(stack.dims, shelf.add)
        for plane, advice in self._walk(Pass(stack.dims, goals, self.grid), machine):
            add(plane.value)
            self.advice |= dict.fromkeys(advice.value.advice)
        return shelf


def _reduced(projection: Projection, band: np.ndarray, stream: Stream) -> Later[np.ndarray]:
    frames = Plane(upload(stream, band), voids=projection.source.spec.no_data_in_band)
    with stream.stage("kernel"):
        plane = projection.step.given(count=projection.along.length).apply(stream, frames)
    with stream.stage("download"):
        pixels = stream.download(plane.pixels)
    return lambda: pixels
