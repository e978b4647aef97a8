"""Draws frame_4k.png: machine parts on an unevenly lit belt, seen by a sensor with some stuck pixels."""

from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT, CELL = 3840, 2160, 270
FINE = 4  # bits of a pixel in OpenCV's coordinates

rng = np.random.default_rng(4)


def polygon(layer, centre, radii, turn, value):
    angles = turn + np.linspace(0, 2 * np.pi, len(radii), endpoint=False)
    corners = centre + np.column_stack([np.cos(angles), np.sin(angles)]) * np.array(radii)[:, None]
    cv2.fillPoly(layer, [np.rint(corners * 2**FINE).astype(np.int32)], value, cv2.LINE_AA, FINE)


def part(layer, centre):
    """A washer, a nut or a gear."""
    size, turn = rng.uniform(55, 105), rng.uniform(0, np.pi)
    outline = [[1] * 90, [1] * 6, [1, 1, 0.8, 0.8] * 14][rng.integers(3)]
    polygon(layer, centre, size * np.array(outline), turn, int(rng.integers(150, 235)))
    polygon(layer, centre, [size * rng.uniform(0.25, 0.45)] * 90, 0, 45)


def frame():
    scene = np.full((HEIGHT, WIDTH), 45, np.uint8)
    for y in range(CELL // 2, HEIGHT, CELL):
        for x in range(CELL // 2 + 30, WIDTH - CELL // 2, CELL):
            if rng.random() < 0.85:
                part(scene, rng.uniform(-22, 22, 2) + np.array([x, y]))
    y, x = np.ogrid[-1 : 1 : HEIGHT * 1j, -1 : 1 : WIDTH * 1j]
    image = np.rint(cv2.GaussianBlur(scene, (0, 0), 1.2) * (1 - 0.12 * (x * x + y * y))).astype(np.uint8)
    stuck = rng.random(image.shape) < 0.002
    image[stuck] = rng.choice([0, 255], stuck.sum())
    return image


if __name__ == "__main__":
    cv2.imwrite(str(Path(__file__).with_name("frame_4k.png")), frame(), [cv2.IMWRITE_PNG_COMPRESSION, 9])
