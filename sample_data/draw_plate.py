"""Draws plate/: three wells with a file for each stain. Well by well, more reporter enters the nuclei."""

from pathlib import Path

import cv2
import numpy as np

WIDTH, HEIGHT, RADIUS = 240, 180, 17
#: How many cells each well has, and the reporter's brightness in their nuclei.
WELLS = {"A01": (18, 200), "A02": (22, 700), "A03": (14, 1400)}


def stains(rng, cells, reporter):
    dna, gfp = np.full((2, HEIGHT, WIDTH), 100, np.float32)
    placed = []
    while len(placed) < cells:
        centre = rng.uniform(RADIUS, (WIDTH - RADIUS, HEIGHT - RADIUS))
        if all(np.hypot(*(centre - other)) > 1.8 * RADIUS for other in placed):
            placed.append(centre)
            body, nucleus = (
                (tuple(centre), tuple(size * rng.uniform(0.85, 1.1, 2)), 30) for size in (2 * RADIUS, 17)
            )
            cv2.ellipse(gfp, body, rng.uniform(450, 550), cv2.FILLED)
            cv2.ellipse(gfp, nucleus, reporter * rng.uniform(0.8, 1.2), cv2.FILLED)
            cv2.ellipse(dna, nucleus, rng.uniform(1300, 2000), cv2.FILLED)
    return {"dna": dna, "gfp": gfp}


if __name__ == "__main__":
    rng, folder = np.random.default_rng(5), Path(__file__).with_name("plate")
    folder.mkdir(exist_ok=True)
    for well, contents in WELLS.items():
        for stain, scene in stains(rng, *contents).items():
            counts = rng.poisson(cv2.GaussianBlur(scene, (0, 0), 1)).astype(np.uint16)
            cv2.imwrite(str(folder / f"{well}_{stain}.png"), counts, [cv2.IMWRITE_PNG_COMPRESSION, 9])
