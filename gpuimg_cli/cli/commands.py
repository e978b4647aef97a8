"""The commands that turn files into files: one for each operation, `run` and `convert`."""

import os
from collections.abc import Callable
from typing import Any

import click

from .. import chain
from ..errors import UsageError
from ..operation import Operation
from ..ops import OPERATIONS
from . import options
from .process import Request, process

_PATHS = """INPUT is a file or a folder. One file goes to the file OUTPUT; a folder or several inputs go
into the folder OUTPUT. An OUTPUT of null: writes no images, only counts and tables."""

_RUN = """Apply several steps in turn, with one upload and one download.

STEPS is one argument, in quotes: operations with their options, and | between them. A step may also have a
--window. The options below go outside the quotes. The whole chain is checked before any file is read.

The steps are {}. Each is also a command, whose --help has its options.
"""


class _Command(click.Command):
    """Its help has the example and its own options first, and then the shared ones by topic."""

    def __init__(
        self,
        name: str,
        help: str,
        example: str,
        callback: Callable[..., None],
        own: tuple[click.Option, ...] = (),
        arguments: str = "INPUT... OUTPUT",
    ) -> None:
        paths = click.Argument(["paths"], type=options.PATH, nargs=-1, metavar=arguments)
        super().__init__(
            name,
            help=f"{help.rstrip()}\n\n{_PATHS}",
            short_help=help.splitlines()[0],
            params=[paths, *own, *options.SHARED],
            callback=callback,
        )
        self._example = example

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Example"):
            formatter.write(f"  {ctx.command_path} {self._example}\n")
        own = [
            param
            for param in self.get_params(ctx)
            if isinstance(param, click.Option) and param not in options.SHARED
        ]
        for heading, params in {"Options": own, **options.GROUPS}.items():
            with formatter.section(heading):
                formatter.write_dl([row for param in params if (row := param.get_help_record(ctx))])


class _Run(options.TakesSteps, _Command):
    """A command of files that takes steps."""


def operation_command(operation: Operation) -> click.Command:
    def callback(window: str | None, **values: Any) -> None:
        steps = chain.steps_of(operation, window=window, **options.typed_values(operation.params, values))
        process(steps, Request(**values))

    own = tuple(map(options.option, operation.params))
    return _Command(operation.name, operation.help, operation.example, callback, own)


def _convert(window: str | None, **values: Any) -> None:
    process(chain.windowed(window), Request(**values))


def _run(paths: tuple[str, ...], window: str | None, **values: Any) -> None:
    if len(paths) < 3:
        raise UsageError(f"Give an INPUT, an OUTPUT and the STEPS. {options.IN_QUOTES}")
    *files, text = paths
    suspects = files[:1] if len(files) == 2 else files  # `run photos median median` is in order
    if stray := [word for word in suspects if _is_step(word) and not os.path.exists(word)]:
        raise UsageError(
            f"{stray[0]!r} stands among the paths; if it is one, put ./ before it. {options.IN_QUOTES}"
        )
    process(options.parse_steps(text, window), Request(tuple(files), **values))


def _is_step(word: str) -> bool:
    return word == "|" or word.replace("|", " ").partition(" ")[0] in OPERATIONS


convert = _Command("convert", "Read and write, with no step between.", "scans/ seen/ --format png", _convert)
run = _Run(
    "run",
    _RUN.format(", ".join(OPERATIONS)),
    "nuclei/ out/ 'median | threshold | fill-holes | split | label --min-area 15' --table nuclei.csv",
    _run,
    arguments="INPUT... OUTPUT 'STEPS'",
)
