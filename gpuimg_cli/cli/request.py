"""A command's options, checked against each other and against its chain."""

from dataclasses import dataclass
from typing import Literal

import click

from .. import chain, settings
from ..batch import tables, verdicts
from ..batch.patterns import Pattern
from ..chain import Builder, Chain, Ref
from ..engine import Measures, Pipeline, measuring
from ..errors import UsageError, did_you_mean
from ..operation import SPACING
from ..ops import keep
from ..ops.table import groups
from . import console, options


@dataclass(frozen=True)
class Request:
    """The paths and the shared options, as Click parsed them."""

    paths: tuple[str, ...]
    recursive: bool = False
    match: str | None = None
    with_: tuple[str, ...] = ()
    channel: str | None = None
    channel_names: str | None = None
    window: str | None = None
    series: int | Literal["all"] | None = None
    hdu: str | None = None
    max_pixels: int | None = None
    volume: bool = False
    spacing: str | None = None
    format: str | None = None
    render: str = "auto"
    quality: int | None = None
    chroma: int | None = None
    compression: str | None = None
    save: tuple[str, ...] = ()
    table: tuple[str, ...] = ()
    summary: str | None = None
    measure: tuple[str, ...] = ()
    measure_after: str | None = None
    parent: str | None = None
    columns: tuple[str, ...] = ()
    require: str | None = None
    skip_existing: bool = False
    backend: str | None = None
    cpu: bool = False
    jobs: int | None = None
    memory: int | None = None
    device: int | Literal["all"] = 0
    scheduler: str | None = None
    benchmark: bool = False
    benchmark_json: str | None = None
    quiet: bool = False

    def __post_init__(self) -> None:
        if len(self.paths) < 2:
            raise click.UsageError("Give an INPUT and an OUTPUT.")
        options.check_part(self.hdu, self.series)
        if self.cpu and self.backend not in (None, "python"):
            raise UsageError(f"--cpu means --backend python, not {self.backend}. Give one of the two.")
        if self.scheduler is not None and self.device == "all":
            raise UsageError(
                "--device all is for this machine's GPUs, --scheduler for a cluster's. Give one of the two."
            )

    @property
    def timed(self) -> bool:
        return bool(self.benchmark or self.benchmark_json)

    @property
    def pattern(self) -> Pattern | None:
        return None if self.match is None else Pattern(self.match)

    @property
    def partners(self) -> dict[str, str]:
        """The sources of `--with`, by name."""
        pairs = [_named("--with", word, "flat=flat.tif") for word in self.with_]
        names = [chain.checked_name(name) for name, _ in pairs]
        _refuse_repeated([*names, *self.channel_titles])
        return dict(pairs)

    @property
    def channel_titles(self) -> tuple[str, ...]:
        given = () if self.channel_names is None else (self.channel_names,)
        return tuple(map(chain.checked_name, _listed("--channel-names", given)))

    @property
    def measured(self) -> list[str]:
        return list(dict.fromkeys(_listed("--measure", self.measure)))

    @property
    def saves(self) -> list[tuple[str, str]]:
        return [_named("--save", word, "nuclei=labels/") for word in self.save]

    def builder(self) -> Builder:
        if self.channel == "":
            raise UsageError("--channel is empty. Name a channel, such as c0.")
        if self.channel in self.partners:
            raise UsageError(
                f"--channel {self.channel} names an image of --with. Name a channel of the input."
            )
        return Builder(self.partners, self.channel, self.window, self.parent)

    def tables(self, steps: Chain) -> list[tuple[Ref, str]]:
        """The labels and the path of each. Of those that have no NAME, the last counts."""
        names, named, last = dict(steps.names), [], []
        for word in self.table:
            name, joined, path = word.partition("=")
            if joined and name in names:
                named.append((names[name], chain.at_home(path)))
            else:
                last = [(steps.result, word)]
                if joined and names and name.isidentifier():
                    way_out = did_you_mean(name, names)
                    console.notice(f"The chain defines no {name}, so {word} is the table's path.{way_out}")
        return last + named

    def steps(self, text: str) -> Chain:
        """Those of `run` or `compare`."""
        own = [name for param in click.get_current_context().command.params for name in param.opts]
        return chain.parse(text, self.builder(), outside=[name for name in own if name.startswith("--")])

    def pipeline(self, steps: Chain) -> Pipeline:
        """With all that the command alone shows. `--with` and `--measure all` wait for the files."""
        pattern, asked, intensities = self.pattern, groups(self.columns), None
        if self.require is not None:
            verdicts.check(self.require, steps.makes_labels(steps.result))
        if self.measure_after is not None:
            intensities = measuring.measured_after(steps, self.measure_after)
            if any(keep.FOUND_IN in link.step.reads for link in steps.links):
                console.notice(
                    "--measure-after is for the tables, and keep judges the image that the objects were "
                    "found in. To judge a later one, name it by NAME = and write mean_NAME and the like."
                )
        wanted = self.tables(steps)
        measures = Measures(
            tuple(ref for ref, _ in wanted),
            self.summary is not None or self.require is not None,
            intensities,
            tuple((name, steps.ref(name)) for name in self.measured if name != "all"),
            None if self.parent is None else steps.ref(self.parent),
            pattern.columns if pattern else (),
            asked,
            self.volume,
            self.require,
            parquet_tables=tuple(
                number for number, (_, path) in enumerate(wanted) if tables.is_parquet(path)
            ),
            parquet_summary=tables.is_parquet(self.summary),
        )
        if self.measure_after is not None and not measures:
            raise UsageError("--measure-after picks the intensities of a table. Add --table or --summary.")
        judged = any(keep.PARENT in link.step.reads for link in steps.links)
        adding = {"--measure": self.measure, "--parent": self.parent is not None and not judged}
        for option, given in (adding | {f"--columns {name}": name != "axes" for name in asked}).items():
            if given and not measures.tables:
                raise UsageError(f"{option} adds columns to a table of objects. Add a --table.")
        if asked and not measures:
            raise UsageError("--columns adds columns to a table. Add --table or --summary.")
        tables.headers(measures)
        return Pipeline(
            steps,
            measures,
            tuple(steps.ref(name) for name, _ in self.saves),
            self.render,
            tuple((name, None) for name in self.partners),
            self.channel_titles,
            self.max_pixels,
            None if self.hdu == "all" else self.hdu,
            None if self.series == "all" else self.series,
            self.volume,
            SPACING.check(self.spacing),
            settings.checked(quality=self.quality, chroma=self.chroma, compression=self.compression),
            self.memory,
        )


def _named(option: str, word: str, example: str) -> tuple[str, str]:
    name, _, path = word.partition("=")
    if not (name and path):
        raise UsageError(f"{option} takes a name, = and a path, such as {example}, not {word!r}.")
    return name, chain.at_home(path)


def _listed(option: str, given: tuple[str, ...]) -> list[str]:
    words = [word.strip() for each in given for word in each.split(",")]
    if not all(words):
        raise UsageError(f"{option} takes names with commas between them, and one is empty.")
    return words


def _refuse_repeated(names: list[str]) -> None:
    if twice := [name for number, name in enumerate(names) if name in names[:number]]:
        raise UsageError(f"Two images are named {twice[0]}. Give each a name of its own.")
