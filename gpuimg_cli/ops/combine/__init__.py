"""`project` along the axis that runs through a command's files. It is no step."""

from dataclasses import replace

from .. import project

HELP = """Combine many files into one, pixel by pixel.

INPUT is a folder or several files, all of the same size. OUTPUT is one file. Memory use does not grow with
the number of files. To combine the planes of one file, use project.

"""

#: The name of that axis.
FRAMES = "frame"

OPERATION = replace(
    project.OPERATION,
    name="combine",
    help=HELP + project.HELP.partition("\n\n")[2],
    params=(project.METHOD._replace(default="median"), project.SIGMA),
    example="bias/ master.fits --method clipped",
)
