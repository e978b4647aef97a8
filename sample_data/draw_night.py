"""Draws night/: a made-up galaxy through dusty, vignetting optics, with cosmic rays, a flat and biases."""

from pathlib import Path

import numpy as np
from astropy.io import fits

WIDTH, HEIGHT, STARS, RAYS = 160, 120, 25, 30
READ_NOISE = 5

rng = np.random.default_rng(4)
y, x = np.ogrid[:HEIGHT, :WIDTH]


def spot(across, down, sigma):
    return np.exp(-((x - across) ** 2 + (y - down) ** 2) / (2 * sigma**2))


def sky():
    radius, angle = np.hypot(x - 80, 1.4 * (y - 60)), np.arctan2(1.4 * (y - 60), x - 80)
    light = 2000 + 1500 * np.exp(-radius / 20) * (1 + 0.6 * np.cos(2 * angle - radius / 6))
    return light + sum(
        rng.uniform(300, 3000) * spot(*rng.uniform(0, (WIDTH, HEIGHT)), 1.2) for _ in range(STARS)
    )


def expose(name, light, bias, rays=0):
    counts = rng.poisson(light) + rng.normal(bias, READ_NOISE, (HEIGHT, WIDTH))
    counts.flat[rng.choice(counts.size, rays)] += 6000
    path = Path(__file__).with_name("night") / name
    path.parent.mkdir(parents=True, exist_ok=True)
    fits.writeto(path, counts.round().astype(np.uint16), fits.Header({"OBJECT": "Simulated"}), overwrite=True)


if __name__ == "__main__":
    bias, light = rng.normal(1000, 40, WIDTH), sky()
    response = spot(80, 60, 110) * (1 - 0.25 * spot(35, 30, 6)) * (1 - 0.2 * spot(125, 85, 8))
    for number in range(3):
        expose(f"bias/{number}.fits", 0, bias)
        expose(f"lights/{number}.fits", light * response, bias, RAYS)
    expose("flat.fits", 40_000 * response, bias)
