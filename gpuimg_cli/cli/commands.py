"""A command for each operation, and `run`, `convert`, `combine`, `measure` and `compare`.

Each loads the engine only when it runs, so that `--help` and completion are quick.
"""

from collections.abc import Callable, Collection
from typing import Any

import click

from .. import backends
from ..operation import Operation
from ..ops import OPERATIONS
from ..ops.combine import OPERATION as _COMBINE
from . import options

_PATHS = """INPUT is a file or a folder. With one input file, OUTPUT can be a file. With a folder or
several inputs, OUTPUT is a folder. Give null: as OUTPUT to write no images, and get only counts and
tables."""

_RUN = """Apply a chain of several steps to each image.

STEPS is one argument, in quotes. It lists operations with their options, separated by |. A step may also
have a --window. The options below go outside the quotes. The whole chain is checked before any file is
read.

NAME = at the start of a line, or after a semicolon, names the result of the steps that follow. Such a
statement starts from the input, unless its first word names an earlier statement, a channel, or an image of
--with. The last statement gives the output. @FILE reads STEPS from a file, in which # starts a comment.

The steps are {}. Each step is also a command, and its --help lists its options. You can leave out the name
of a step's first option, as in median 5.
"""

_MEASURE = """Measure label images that are saved in files.

LABELS is a file or a folder of images of whole numbers, with 0 for the background. The objects keep their
numbers, and objects that touch stay separate. Intensities are measured in the first image of --with.
"""

_COMPARE = """Run steps on every backend, check that they agree, and time them.

STEPS is an operation with its options, in quotes, or several with | between them. On a large image the
python backend is timed on a part, and its time is an estimate.

\b
Example:
  gpuimg compare in.png 'median --size 5'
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
        paths_help: str = _PATHS,
        without: Collection[str] = (),
    ) -> None:
        paths = click.Argument(["paths"], type=options.PATH, nargs=-1, metavar=arguments)
        super().__init__(
            name,
            help=f"{help.rstrip()}\n\n{paths_help}",
            short_help=help.splitlines()[0],
            params=[paths, *own, *(each for each in options.SHARED if each.opts[0] not in without)],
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
                rows = (param.get_help_record(ctx) for param in params if param in self.get_params(ctx))
                formatter.write_dl([row for row in rows if row])


class _Run(options.TakesSteps, _Command):
    """A command of files that takes steps."""


def _action(name: str, *first: Any) -> Callable[..., None]:
    def callback(**values: Any) -> None:
        if not values.get("cpu") and values.get("scheduler") is None and values["device"] != "all":
            backends.wake(values.get("backend"), values["device"])
        from . import actions

        getattr(actions, name)(*first, **values)

    return callback


def operation_command(operation: Operation) -> click.Command:
    own = tuple(map(options.option, operation.params))
    return _Command(operation.name, operation.help, operation.example, _action("apply", operation), own)


convert = _Command(
    "convert", "Convert images to another format.", "scans/ seen/ --format png", _action("convert")
)
run = _Run(
    "run",
    _RUN.format(", ".join(OPERATIONS)),
    "nuclei/ out/ 'median | threshold | fill-holes | split | label --min-area 15' --table nuclei.csv",
    _action("run"),
    arguments="INPUT... OUTPUT 'STEPS'",
)
combine = _Command(
    "combine",
    _COMBINE.help,
    _COMBINE.example,
    _action("combine"),
    tuple(map(options.option, _COMBINE.params)),
    paths_help="",
    without=("--with", "--format", "--save", "--table", "--measure", "--measure-after", "--parent", "--3d"),
)
measure = _Command(
    "measure",
    _MEASURE,
    "labels/ --with dna=images/ --table cells.csv",
    _action("measure"),
    arguments="LABELS...",
    paths_help="",
    without=(
        "--window",
        "--format",
        "--render",
        "--save",
        "--measure-after",
        "--quality",
        "--chroma",
        "--compression",
    ),
)
compare = options.TakesSteps(
    "compare",
    help=_COMPARE,
    short_help="Check and time steps on every backend.",
    params=[
        *(options.WITH, options.CHANNEL, options.CHANNEL_NAMES, options.WINDOW, options.SERIES, options.HDU),
        *(options.VOLUME, options.SPACING, options.MAX_PIXELS, options.DEVICE, options.QUIET),
        *(click.Argument(["input"], type=options.PATH), click.Argument(["steps"])),
    ],
    callback=_action("compare"),
)

COMMANDS = (*map(operation_command, OPERATIONS.values()), run, combine, measure, convert, compare)
