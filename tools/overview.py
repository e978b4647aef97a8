"""Makes the README's picture of the five operations, with the real commands. `make docs` runs it."""

import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

ROOT = Path(__file__).parents[1]
SIDE, CAPTION, GAP = 256, 34, 6
COMMANDS = (
    "mask coffee.png",
    "median coffee.png --size 15",
    "laplace coffee.png",
    "watershed phantom.dcm --window 40,400 --sigma 2 --gradient --depth 3",
    "label nuclei.png --threshold otsu --min-area 15",
)


def panel(command, output):
    """The middle square of the command's picture, over its name."""
    words = command.split()
    subprocess.run(
        [sys.executable, "-m", "gpuimg_cli", *words, "--", output], cwd=ROOT / "sample_data", check=True
    )
    picture = cv2.imread(str(output))
    side = min(picture.shape[:2])
    top, left = ((length - side) // 2 for length in picture.shape[:2])
    square = cv2.resize(
        picture[top : top + side, left : left + side], (SIDE, SIDE), interpolation=cv2.INTER_AREA
    )
    framed = np.pad(square, ((GAP, CAPTION), (GAP, GAP), (0, 0)), constant_values=255)
    return cv2.putText(
        framed, words[0], (GAP, SIDE + CAPTION - 4), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (0, 0, 0), 1, cv2.LINE_AA
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        panels = [panel(command, Path(folder, "panel.png")) for command in COMMANDS]
    cv2.imwrite(str(ROOT / "docs" / "pictures" / "operations.jpg"), np.hstack(panels))


if __name__ == "__main__":
    main()
