"""The command line: the only code that prints."""

import click

from .. import __version__
from ..errors import GpuimgError, UsageError
from ..ops import OPERATIONS
from . import console
from .compare import compare
from .info import info
from .process import convert, operation_command


class _Commands(click.Group):
    """Turns every expected failure into a line or two and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except click.UsageError as error:
            command = " ".join(filter(None, [ctx.command_path, ctx.invoked_subcommand]))
            console.error(f"{error.format_message()} See '{command} --help'.")
            ctx.exit(2)
        except GpuimgError as error:
            console.error(str(error))
            ctx.exit(2 if isinstance(error, UsageError) else 1)
        lost = ctx.meta.get(console.LOST_OUTPUT)
        if lost and not isinstance(lost, BrokenPipeError):  # `| head` has read all that it wants
            console.error(f"stdout cannot be written ({lost.strerror}), so the printed results are lost.")
            ctx.exit(1)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, message="gpuimg %(version)s")
def gpuimg() -> None:
    """Process an image, or a folder of them, on the GPU. Without one, all CPU cores give the same result.

    \b
      gpuimg median in.png out.png --size 5
      gpuimg label parts/ seen/ --threshold otsu --min-area 50
    """


for _command in (*map(operation_command, OPERATIONS.values()), convert, compare, info):
    gpuimg.add_command(_command)
