"""Draws stars.fits: made-up stars on a sky that brightens to one side, with noise and hot pixels."""

from pathlib import Path

import numpy as np
from astropy.io import fits

WIDTH, HEIGHT, STARS, HOT_PIXELS = 320, 240, 60, 25
SEEING = 1.5  # a star's sigma, in pixels

WCS = {
    "CTYPE1": "RA---TAN",
    "CTYPE2": "DEC--TAN",
    "CRPIX1": (WIDTH + 1) / 2,
    "CRPIX2": (HEIGHT + 1) / 2,
    "CRVAL1": 150.0,
    "CRVAL2": 20.0,
    "CDELT1": -1 / 3600,
    "CDELT2": 1 / 3600,
    "RADESYS": "ICRS",
}


def counts():
    rng = np.random.default_rng(2)
    y, x = np.ogrid[:HEIGHT, :WIDTH]
    light = 800 + 0.5 * x + 0.2 * y
    for _ in range(STARS):
        across, down = rng.uniform(8, WIDTH - 8), rng.uniform(8, HEIGHT - 8)
        peak = 500 * 40 ** (rng.random() ** 2)
        light += peak * np.exp(-((x - across) ** 2 + (y - down) ** 2) / (2 * SEEING**2))
    image = rng.poisson(light)
    image.flat[rng.choice(image.size, HOT_PIXELS)] += 5000
    return image.astype(np.uint16)


if __name__ == "__main__":
    header = fits.Header({"OBJECT": "Simulated star field", "EXPTIME": 30.0, "BUNIT": "adu", **WCS})
    fits.writeto(Path(__file__).with_name("stars.fits"), counts(), header, overwrite=True)
