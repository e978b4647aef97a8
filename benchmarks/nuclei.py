"""A seeded 4K field of nuclei, as a fluorescence microscope gives it: 16 bits, noisy, and some touching."""

from functools import cache

import cv2
import numpy as np

from .workloads import HEIGHT, WIDTH

NUCLEI = 5000


@cache
def field() -> np.ndarray:
    rng = np.random.default_rng(5)
    image = np.full((HEIGHT, WIDTH), 800, np.float32)
    for _ in range(NUCLEI):
        x, y, radius = rng.uniform(0, WIDTH), rng.uniform(0, HEIGHT), rng.uniform(7, 14)
        axes = 2 * radius * rng.uniform(0.85, 1.25, 2)
        cv2.ellipse(image, ((x, y), tuple(axes), rng.uniform(0, 180)), rng.uniform(6000, 12000), cv2.FILLED)
        if rng.random() < 0.3:  # a nucleolus, which takes no stain
            cv2.circle(image, (round(x), round(y)), 3, 1500, cv2.FILLED)
    noise = 400 * rng.standard_normal(image.shape, np.float32)
    return np.clip(cv2.GaussianBlur(image, (0, 0), 1.2) + noise, 0, None).astype(np.uint16)


@cache
def mask() -> np.ndarray:
    return cv2.medianBlur(field(), 3) > 4500
