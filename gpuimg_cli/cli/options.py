"""Click's options: those that commands share, and those made from an operation's parameters."""

import shlex
from collections.abc import Mapping
from typing import Any

import click

from .. import backends, formats, render
from ..errors import UsageError
from ..operation import Operation, Param, Step
from ..ops import OPERATIONS
from ..params import Choice, Numbers, flag

DEVICE = click.Option(["--device"], type=click.IntRange(0), default=0, metavar="N", help="Which GPU.")
MAX_PIXELS = click.Option(
    ["--max-pixels"],
    type=click.IntRange(1),
    default=formats.DEFAULT_MAX_PIXELS,
    metavar="N",
    help=f"Refuse a file with more pixels.  [default: {formats.DEFAULT_MAX_PIXELS}]",
)
QUIET = click.Option(["--quiet"], is_flag=True, help="No progress bar and no notices.")

SHARED = (
    click.Option(
        ["--backend"],
        type=click.Choice(["auto", *backends.NAMES]),
        help="auto takes the GPU if one works, else multicore.  [default: GPUIMG_BACKEND, else auto]",
    ),
    click.Option(["--cpu"], is_flag=True, help="Plain Python loops, to time against: --backend python."),
    click.Option(["--benchmark"], is_flag=True, help="Print the time of each stage."),
    click.Option(["--benchmark-json"], metavar="FILE", help="Write those times to a JSON file."),
    click.Option(["--recursive"], is_flag=True, help="Go down into folders, and mirror them."),
    click.Option(
        ["--format"], metavar="EXT", help="The format of a folder's outputs.  [default: each input's]"
    ),
    click.Option(
        ["--render"],
        type=click.Choice(render.MODES),
        default="auto",
        help="auto writes exact values to TIFF and NPY, and something to look at to a picture format. "
        "raw writes exact values or refuses. The others draw labels.",
    ),
    click.Option(
        ["--jobs"],
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Reader threads, and writer threads.  [default: one for each core]",
    ),
    DEVICE,
    MAX_PIXELS,
    QUIET,
)


def option(param: Param) -> click.Option:
    """It passes on the text as typed. The operation checks it, as it does a Python caller's value."""
    if param.kind is flag:
        return click.Option([param.option], is_flag=True, help=param.help)
    notes = "  [may repeat]" * param.repeats + f"  [default: {param.default}]" * (param.default is not None)
    metavar = param.metavar or (str(param.kind) if isinstance(param.kind, Choice | Numbers) else "N")
    return click.Option([param.option], multiple=param.repeats, metavar=metavar, help=param.help + notes)


def take_step(operation: Operation, values: dict[str, Any]) -> Step:
    """Take the operation's own values out of what Click parsed."""
    own: Mapping[str, Any] = {param.name: values.pop(param.name) for param in operation.params}
    return operation.step(**{name: value for name, value in own.items() if value not in (None, ())})


def parse_steps(text: str) -> tuple[Step, ...]:
    """Such as "median --size 5 | laplace"."""
    steps = []
    for part in text.split("|"):
        try:
            name, *words = shlex.split(part)
            operation = OPERATIONS[name]
        except (ValueError, KeyError):
            raise UsageError(
                f"{part.strip()!r} is no step. Begin each with {', '.join(OPERATIONS)}."
            ) from None
        command = click.Command(name, params=[option(param) for param in operation.params])
        try:
            values = command.make_context(name, words, help_option_names=[]).params
        except click.UsageError as error:
            raise UsageError(f"In the step {part.strip()!r}: {error.format_message()}") from None
        steps.append(take_step(operation, values))
    return tuple(steps)
