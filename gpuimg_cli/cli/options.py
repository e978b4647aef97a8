"""Click's options: those that commands share, and those made from an operation's parameters."""

import re
from collections.abc import Callable
from typing import Any

import click

from .. import backends, render
from ..errors import UsageError
from ..operation import SPACING as _SPACING
from ..operation import VOLUME as _VOLUME
from ..operation import Param
from ..ops import OPERATIONS
from ..ops.window import WINDOW as _WINDOW
from ..params import Choice, Integer, Numbers, flag, layer
from ..settings import SETTINGS

#: Checks nothing, and has the shell complete the names of files.
PATH = click.Path(readable=False)
IN_QUOTES = "The steps come last, all in one pair of quotes, such as 'median --size 5 | label'."


class TakesSteps(click.Command):
    """Knows a step's option outside the quotes for what it is."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            name = error.option_name
            if any(param.option == name for each in OPERATIONS.values() for param in each.params):
                raise UsageError(f"{name} is an option of a step. {IN_QUOTES}") from None
            raise


def option(param: Param) -> click.Option:
    """It passes on the text as typed. The operation checks it, as it does a Python caller's value."""
    if param.kind is flag:
        return click.Option([param.option], is_flag=True, help=param.help)
    notes = "  [may repeat]" * param.repeats + f"  [default: {param.default}]" * (param.default is not None)
    metavar = param.metavar or (str(param.kind) if isinstance(param.kind, Choice | Numbers) else "N")
    choices = [*map(str, param.kind.options)] if isinstance(param.kind, Choice) else []
    return click.Option(
        [param.option],
        type=PATH if param.kind is layer else str,
        multiple=param.repeats,
        metavar=metavar,
        help=param.help + notes,
        shell_complete=(lambda _, __, typed: [c for c in choices if c.startswith(typed)])
        if choices
        else None,
    )


def typed_values(params: tuple[Param, ...], values: dict[str, Any]) -> dict[str, Any]:
    """Take those of the parameters that were given out of what Click parsed."""
    return {param.name: value for param in params if (value := values.pop(param.name)) not in (None, ())}


def _number_or_all(whose: str) -> Callable[[str], int | str]:
    def check(value: str) -> int | str:
        try:
            return value if value == "all" else Integer(0)(value)
        except ValueError:
            raise click.BadParameter(f"{value!r} is neither {whose} number, from 0, nor all.") from None

    return check


def _size(value: str) -> int:
    """In bytes. A kB has 1000 of them, and a KiB 1024."""
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+) ?(?:([kmgt])(i?)b?|b)", value.strip().lower())
    size = found and float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " ")
    if not (size and 1 <= size < 2**63):
        raise click.BadParameter(f"{value!r} is no size with a unit, such as 500MB or 2GB.")
    return int(size)


def check_part(hdu: str | None, series: int | str | None, several: bool = True) -> None:
    """`several` is whether the command can take all of a file's images."""
    if hdu is not None and series is not None:
        raise UsageError("--hdu and --series both pick an image of the file. Give one of the two.")
    if "all" in (hdu, series) and not several:
        raise UsageError("This command takes one image. Give its number in the place of all.")


WINDOW = option(_WINDOW)
SPACING = option(_SPACING)
VOLUME = click.Option(["--3d", "volume"], is_flag=True, help=_VOLUME.help)
HDU = click.Option(
    ["--hdu"],
    metavar="HDU",
    help="Which image of a FITS file to read, such as 2, SCI, SCI,2 or all.  [default: the first]",
)
SERIES = click.Option(
    ["--series"],
    type=_number_or_all("an image's"),
    metavar="N|all",
    help="Which position or scene to read from a file that has several. With all, outputs are named "
    "STEM_N.EXT.  [default: 0]",
)
DEVICE = click.Option(
    ["--device"], type=click.IntRange(0), default=0, metavar="N", help="Which GPU to use.  [default: 0]"
)
MAX_PIXELS = click.Option(
    ["--max-pixels"],
    type=click.IntRange(1),
    metavar="N",
    help="Reject a file with more pixels than this.  [default: 500 million in a plane, 50 billion in all]",
)
WITH = click.Option(
    ["--with", "with_"],
    type=PATH,
    multiple=True,
    metavar="NAME=SOURCE",
    help="Load another image under this name. SOURCE is one file, a folder of files named like the "
    "inputs, or a path with fields of --match.  [may repeat]",
)
CHANNEL = click.Option(
    ["--channel"],
    metavar="NAME",
    help="Use one channel as the input, such as c0, red, or a channel name from the file.",
)
CHANNEL_NAMES = click.Option(
    ["--channel-names"], metavar="A,B,...", help="Give the channels these names, in order."
)
QUIET = click.Option(["--quiet"], is_flag=True, help="Hide the progress bar and notices.")

#: The options of every command that turns files into files, under the headings of its help.
GROUPS = {
    "Reading": (
        click.Option(["--recursive"], is_flag=True, help="Include subfolders, and recreate them in OUTPUT."),
        click.Option(
            ["--match"],
            metavar="PATTERN",
            help="Use only the files whose names fit a pattern, such as {well}_{channel}.tif. Files that "
            "differ only in {channel}, {z} or {time} form one image. Other fields become table columns.",
        ),
        WITH,
        CHANNEL,
        CHANNEL_NAMES,
        VOLUME,
        SPACING,
        WINDOW,
        SERIES,
        HDU,
        MAX_PIXELS,
    ),
    "Writing": (
        click.Option(
            ["--format"],
            metavar="EXT",
            help="The format of the files in an output folder.  [default: same as the input]",
        ),
        click.Option(
            ["--render"],
            type=click.Choice(render.MODES),
            default="auto",
            help="auto writes exact values to data formats such as TIFF, and a viewable picture to formats "
            "such as PNG. raw writes exact values, or fails if the format cannot hold them. The others "
            "draw labels.  [default: auto]",
        ),
        *map(option, SETTINGS),
        click.Option(
            ["--save"],
            type=PATH,
            multiple=True,
            metavar="NAME=OUTPUT",
            help="Also write this named image.  [may repeat]",
        ),
        click.Option(
            ["--skip-existing"], is_flag=True, help="Resume a batch, keeping the outputs that already exist."
        ),
    ),
    "Tables": (
        click.Option(
            ["--table"],
            type=PATH,
            multiple=True,
            metavar="[NAME=]FILE",
            help="Write a row for each object of the result, or of a named image, as CSV or "
            ".parquet.  [may repeat]",
        ),
        click.Option(
            ["--summary"],
            type=PATH,
            metavar="FILE",
            help="Write a row of statistics for each plane, as CSV or .parquet.",
        ),
        click.Option(
            ["--measure"],
            multiple=True,
            metavar="A,B,...|all",
            help="Add each object's mean, min, max, sum and std in these channels or named images.",
        ),
        click.Option(
            ["--measure-after"],
            metavar="STEP",
            help="Measure intensities in the result of this step, given by name or number.  [default: in the "
            "input]",
        ),
        click.Option(
            ["--parent"],
            metavar="NAME",
            help="Add a column that says which object of this label image each object overlaps most.",
        ),
        click.Option(
            ["--columns"],
            multiple=True,
            metavar="shape,physical,world,axes",
            help="Add groups of columns. shape describes each object's outline. physical gives its area and "
            "centroid in the file's unit. world gives its position on the sky or in the scan. axes "
            "gives each plane's series, time, slice and channel.",
        ),
        click.Option(
            ["--require"],
            metavar="FORMULA",
            help="Test each plane with a condition on the summary's columns, such as 'objects >= 5'. If any "
            "plane fails the test, the exit status is 3.",
        ),
    ),
    "Running": (
        click.Option(
            ["--backend"],
            type=click.Choice(["auto", *backends.NAMES]),
            help="Where to compute. auto uses the GPU if one works, and otherwise multicore.  [default: "
            "GPUIMG_BACKEND, else auto]",
        ),
        click.Option(
            ["--cpu"],
            is_flag=True,
            help="Use slow, plain Python loops as a baseline for timing. Same as --backend python.",
        ),
        click.Option(
            ["--jobs"],
            type=click.IntRange(1, 1024),
            metavar="N",
            help="How many files to read and write at once.  [default: one for each core]",
        ),
        click.Option(
            ["--memory"],
            type=_size,
            metavar="SIZE",
            help="The memory limit for pixels, such as 2GB. A larger image is processed in tiles.  [default: "
            "based on free memory]",
        ),
        click.Option(
            ["--device"],
            type=_number_or_all("a GPU's"),
            default="0",
            metavar="N|all",
            help="Which GPU to use. all uses every GPU of this machine.  [default: 0]",
        ),
        click.Option(
            ["--scheduler"],
            metavar="ADDRESS",
            help="Spread the batch over the workers of this Dask scheduler.",
        ),
        click.Option(["--benchmark"], is_flag=True, help="Print the time of each stage."),
        click.Option(
            ["--benchmark-json"], type=PATH, metavar="FILE", help="Write those times to a JSON file."
        ),
        QUIET,
    ),
}
SHARED = tuple(each for group in GROUPS.values() for each in group)
