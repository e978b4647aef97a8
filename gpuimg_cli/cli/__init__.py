"""The command line: the only code that prints."""

import click

from .. import __version__
from ..errors import GpuimgError, UsageError, did_you_mean
from . import console
from .commands import COMMANDS
from .info import info


class _Commands(click.Group):
    """Turns every expected failure into a line or two and an exit status."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name = args[0]
        if name not in self.commands and not name.startswith("-") and not ctx.resilient_parsing:
            raise click.UsageError(f"No such command {name!r}.{did_you_mean(name, self.commands)}")
        return super().resolve_command(ctx, args)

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
        except FileNotFoundError as error:
            if error.filename:  # only os.getcwd names no file
                raise
            console.error("The working folder has been deleted. Change to one that exists.")
            ctx.exit(1)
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
      gpuimg label parts/ seen/ --threshold otsu --min-area 50 --table objects.csv
      gpuimg run nuclei/ out/ 'median | threshold | fill-holes | split'

    Each command has a --help of its own, with its defaults and an example.
    """


for _command in (*COMMANDS, info):
    gpuimg.add_command(_command)
