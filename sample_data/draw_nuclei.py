"""Draws nuclei.png: stained nuclei, some of them touching, as a 12-bit fluorescence camera sees them."""

from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT, NUCLEI = 400, 300, 80


def field():
    rng = np.random.default_rng(7)
    scene = np.full((HEIGHT, WIDTH), 150, np.float32)
    placed = []
    while len(placed) < NUCLEI:
        centre, radius = rng.uniform(15, (WIDTH - 15, HEIGHT - 15)), rng.uniform(9, 13)
        if all(np.hypot(*(centre - other)) > 0.9 * (radius + size) for other, size in placed):
            placed.append((centre, radius))
            outline = tuple(centre), tuple(2 * radius * rng.uniform(0.9, 1.15, 2)), rng.uniform(0, 180)
            cv2.ellipse(scene, outline, rng.uniform(1300, 2200), cv2.FILLED)
            if rng.random() < 0.3:  # a nucleolus, which takes little stain
                cv2.circle(scene, np.rint(centre + rng.uniform(-2, 2, 2)).astype(int), 2, 300, cv2.FILLED)
    return rng.poisson(cv2.GaussianBlur(scene, (0, 0), 1)).astype(np.uint16)


if __name__ == "__main__":
    cv2.imwrite(str(Path(__file__).with_name("nuclei.png")), field(), [cv2.IMWRITE_PNG_COMPRESSION, 9])
