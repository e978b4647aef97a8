"""What is done to each image of a batch, and the passes that do it."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from .. import formats
from ..backends.base import Backend
from ..chain import INPUT, Chain, File, Ref, spell
from ..errors import UsageError
from ..formats.catalog import Settings
from ..lengths import Spacing, lacks_depth
from ..model import Axis, Plane, Spec
from ..ops import OPERATIONS, calc, distance, find_nuclei, keep, numbering, split, threshold
from ..ops.no_data import zeroed
from . import channels
from .binding import Binding, free_names
from .calibration import calibrated, conflicts
from .goals import goals
from .inputs import Files, Shared, upload
from .measuring import Measures
from .output import losses
from .passes import Pass, passes
from .task import Task
from .terms import Key, z_axis
from .volumes import Grid
from .world import Placing, placing

#: So many kinds of file keep their graphs, and with them their plans.
_GRAPHS = 64

#: The operations that follow a voxel's shape.
_TO_SCALE = distance.OPERATION, split.OPERATION, find_nuclei.OPERATION


class Checked(NamedTuple):
    """A job whose headers fit."""

    task: Task
    #: The input first.
    files: dict[Key, formats.Planes]
    #: Of each output that is written.
    specs: Sequence[Spec | None]
    #: What the headers show to be guessed, or lost on the way to an output.
    advice: list[str]


@dataclass(frozen=True)
class Pipeline:
    """It is checked when it is made, and pickles in a few kilobytes."""

    chain: Chain
    measures: Measures = field(default_factory=Measures)
    #: The images that are written besides the chain's result.
    saves: tuple[Ref, ...] = ()
    render: str = "auto"
    #: The images of `--with`. Each job brings those that have no files here.
    partners: tuple[tuple[str, Files | None], ...] = ()
    channel_names: tuple[str, ...] = ()
    max_pixels: int | None = None
    hdu: str | None = None
    series: int | None = None
    #: Whether the planes along z are taken together, and the size of a pixel in the place of the files'.
    volume: bool = False
    spacing: Spacing | None = None
    #: How outputs are compressed.
    settings: Settings = ()
    #: The most bytes of pixels to hold. By default it follows what is free.
    memory: int | None = None
    #: Where relative paths start. A worker's own working folder is not the user's.
    folder: str = ""

    def __post_init__(self) -> None:
        chain = self.chain
        *others, last = (name for name, operation in OPERATIONS.items() if operation.labels)
        makers = f"The last step must be {', '.join(others)} or {last}"
        if self.render not in ("auto", "raw") and not any(map(chain.makes_labels, self.outputs)):
            way_out = "To draw saved labels, use keep --where 'area > 0'."
            raise UsageError(f"--render {self.render} draws labels. {makers}. {way_out}")
        for ref in self.measures.tables:
            saved = isinstance(chain.uncropped(ref), str) and ref in dict(chain.names).values()
            if not (saved or chain.makes_labels(ref)):
                raise UsageError(f"--table lists labelled objects. {makers}; or ask for a --summary.")

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the graphs, and the shared images' pixels."""
        return Pipeline, tuple(getattr(self, each.name) for each in fields(self))

    @property
    def outputs(self) -> tuple[Ref, ...]:
        return self.chain.result, *self.saves

    @functools.cached_property
    def histories(self) -> list[str]:
        """For each output's mark."""
        options = " --3d" * self.volume + (f" --spacing {self.spacing}" if self.spacing else "")
        return [spell(self.chain, ref) + options for ref in self.outputs]

    @functools.cached_property
    def common(self) -> dict[Key, Files]:
        """The images that all jobs take."""
        named: dict[Key, Files] = {name: files for name, files in self.partners if files}
        return named | {File(path): Files((path,)) for path in self.chain.files}

    @property
    def own_partners(self) -> list[str]:
        """The names of those that each job brings."""
        return [name for name, files in self.partners if not files]

    @property
    def common_paths(self) -> list[str]:
        return [path for files in self.common.values() for path in files.paths]

    @functools.cached_property
    def channels(self) -> list[str]:
        """The names that the input's channels must have."""
        return list(free_names(self.chain, [*self.saves, *self.measures.refs], [*dict(self.partners)]))

    @property
    def wants_channels(self) -> bool:
        return bool(self.channels or self.channel_names)

    @property
    def input_is_labels(self) -> bool:
        return self.chain.start in self.chain.saved_labels

    def shared(self, series: int | None = None) -> dict[Key, Shared]:
        """The `common` images, for a job on this image of its file."""
        return self._shared(self.series if series is None else series)

    def check_markers(self, backend: Backend) -> None:
        """Those that are no labels are refused once, and not by every file of a batch."""
        words = {link.step.layers.get("markers") for link in self.chain.links}
        for key, image in self.shared().items():
            for plane in (image.held or image.file.planes(indices=True)) if str(key) in words else ():
                with backend.stream() as stream:
                    given = Plane(upload(stream, plane), voids=image.file.spec.no_data_in_band)
                    try:
                        numbering.as_labels(stream, zeroed(stream, given))
                    except UsageError as error:
                        raise UsageError(f"--markers {key}: {error}") from None

    def open(self, files: Files, series: int | None = None) -> formats.Planes:
        return files.open(self.folder, self.max_pixels, self.hdu, self.series if series is None else series)

    def check(
        self,
        files: Files,
        partners: Sequence[Files] = (),
        targets: Sequence[formats.Format | None] = (None,),
        series: int | None = None,
    ) -> Checked:
        """A job's headers, and with them the whole job."""
        shared = self.shared(series)
        images: dict[Key, formats.Planes] = {INPUT: self.open(files, series)}
        own = zip(self.own_partners, partners, strict=True)
        images |= {name: self._partner(name, each, series) for name, each in own}
        images |= {key: image.file for key, image in shared.items()}
        found = self._calibrated({key: each.spec for key, each in images.items()})
        bare = [(key, _bare(spec, self._heeds_spacing)) for key, spec in found.items()]
        walks, advice = self._passes(tuple(targets), *bare)
        specs: Sequence[Spec | None] = [None] * len(targets)
        if any(targets):
            # Specs that compare equal may still differ in `header`, and in `world.mean_steps`.
            own_facts = any(spec.header is not None or spec.world for spec in found.values())
            specs = (self._written if own_facts else self._written_alike)(tuple(targets), *found.items())
        placings = self._placings(found) if "world" in self.measures.groups else []
        doubts = [each.doubt for each in images.values() if each.doubt and self.chain.links]
        doubts += conflicts(found, self._heeds_spacing)
        for target, spec in zip(targets, specs, strict=True):
            doubts += losses(spec, target) if target and spec else ()
        return Checked(Task(walks, images, shared, self._labels, placings), images, specs, [*doubts, *advice])

    def _written(
        self, targets: tuple[formats.Format | None, ...], *specs: tuple[Key, Spec]
    ) -> Sequence[Spec | None]:
        binding = self._bind(dict(specs))
        grid, outputs = Grid.of(binding.input, self.volume), zip(self.outputs, targets, strict=True)
        return [
            grid.written(binding.term(ref), target, self.render) if target else None
            for ref, target in outputs
        ]

    @functools.cached_property
    def _written_alike(self) -> Callable[..., Sequence[Spec | None]]:
        return functools.lru_cache(_GRAPHS)(self._written)

    def _placings(self, specs: dict[Key, Spec]) -> list[Placing]:
        binding = self._bind(specs)
        grid = Grid.of(binding.input, self.volume)
        sought = goals(binding, [(self.chain.result, None)], self.render, self.measures, grid)
        return [placing(goal.subject, goal.terms) for goal in sought if goal.kind == "table"]

    def _calibrated(self, specs: dict[Key, Spec]) -> dict[Key, Spec]:
        z = z_axis((channels.with_axis(specs[INPUT]) if self.wants_channels else specs[INPUT]).stack)
        return calibrated(specs, z, self.spacing, self.input_is_labels)

    @functools.cached_property
    def _heeds_spacing(self) -> bool:
        steps = (link.step for link in self.chain.links)
        asked = self.volume or self.spacing or "physical" in self.measures.groups
        return bool(asked) or any(step.has_units or step.operation is keep.OPERATION for step in steps)

    def _bind(self, specs: dict[Key, Spec]) -> Binding:
        return Binding(self.chain, specs, self.channel_names, guess=self.wants_channels)

    @functools.cached_property
    def _passes(self) -> Callable[..., tuple[list[Pass], list[str]]]:
        return functools.lru_cache(_GRAPHS)(self._lay_out)

    def _lay_out(
        self, targets: tuple[formats.Format | None, ...], *specs: tuple[Key, Spec]
    ) -> tuple[list[Pass], list[str]]:
        binding, advice = self._bind(dict(specs)), []
        if channels.axis_of(specs[0][1]) != channels.axis_of(spec := binding.input.spec):
            advice.append(
                "The file does not say which axis has its channels, so its planes are taken for them."
            )
        formulas = [link.step for link in self.chain.links if link.step.operation is calc.OPERATION]
        for name in dict.fromkeys(name for step in formulas for name in step.reads):
            if name in calc.BUILT_IN and (channel := binding.channels.get(name)):
                way_out = f"There the channel {name} is c{channel.number}."
                advice.append(f"{name} has a meaning of its own in a formula. {way_out}")
        if self.measures.channels not in (None, count := len(channels.titles(spec))):
            raise UsageError(
                f"it has {count} channels, and the table has columns for {self.measures.channels}; "
                "measure such images apart, or name the channels after --measure"
            )
        grid, outputs = Grid.of(binding.input, self.volume), list(zip(self.outputs, targets, strict=True))
        for ref, target in outputs:
            if target:
                grid.check(binding.term(ref), target, self.render)
        advice += self._about_depth(binding, grid)
        walks = passes(goals(binding, outputs, self.render, self.measures, grid), grid)
        for walk in walks if self._heeds_spacing else ():
            walk.check()
        return walks, advice

    def _about_depth(self, binding: Binding, grid: Grid) -> Iterator[str]:
        """Where planes along z may have been meant as a volume, or the shape of a voxel is guessed."""
        taken = [(link.step.operation, link.source) for link in self.chain.links]
        if not grid.z:
            refs = [ref for each, ref in taken if each.labels or each is threshold.OPERATION]
            dims = (dim for ref in (*refs, *self.measures.tables) for dim in binding.term(ref).dims)
            if any(dim.name == "z" and dim.length > 1 for dim in dims):
                yield "Each plane along z is taken alone. --3d takes them together, as a volume."
            return
        for operation, ref in taken:
            spec = grid.seen(binding.term(ref))
            if operation in _TO_SCALE and spec.volume and lacks_depth(spec, 0):
                yield (
                    f"The image does not say how far apart its slices are, so {operation.name} takes that "
                    "to be a pixel's width. --spacing gives the size of a voxel."
                )

    @functools.cached_property
    def _labels(self) -> set[Key]:
        """The images that are taken as labels or masks."""
        chain = self.chain
        refs = [*self.measures.tables, self.measures.parent]
        refs += [INPUT] * self.input_is_labels + chain.saved_labels
        refs += [ref for link in chain.links if link.step.layers for _, ref in link.further]
        keys = {INPUT, *self.common, *dict(self.partners)}
        return keys.intersection(chain.uncropped(ref) for ref in refs if ref is not None)

    @functools.cached_property
    def _shared(self) -> Callable[[int | None], dict[Key, Shared]]:
        def read(series: int | None) -> dict[Key, Shared]:
            files = {key: self._partner(key, files, series) for key, files in self.common.items()}
            return {key: Shared(file, key in self._labels, self.memory) for key, file in files.items()}

        held = functools.lru_cache(_GRAPHS)(read)
        return lambda series: held(series if series is not None and self._has_series else None)

    @functools.cached_property
    def _has_series(self) -> bool:
        return any(self._is_several(files) for _, files in self.partners if files)

    def _is_several(self, files: Files) -> bool:
        return not files.scan and formats.survey(Path(self.folder, files.paths[0]))[1] > 1

    def _partner(self, key: Key, files: Files, series: int | None) -> formats.Planes:
        """A file of `--with` that has several images gives the one that is picked from the input."""
        picked = (self.hdu, self.series, series) != (None, None, None) and not isinstance(key, File)
        if picked and self._is_several(files):
            return self.open(files, series)
        return files.open(self.folder, self.max_pixels, None, None, in_bands=not isinstance(key, File))


def _bare(spec: Spec, spaced: bool) -> Spec:
    """With only what the passes depend on. Files that agree in it share those."""
    axes = spec.axes if spaced else tuple([Axis(axis.name, axis.length) for axis in spec.axes])
    no_data = spec.no_data_in_band or (spec.no_data and (math.nan, math.nan))
    return replace(spec, axes=axes, no_data=no_data, kind="values", world=None, profile=b"", header=None)
