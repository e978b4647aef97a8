"""CuPy gets the array expression that its users write, in float32. The reference is NumPy on float64."""

import functools

import cupy as cp
import numpy as np

import gpuimg_cli as gpuimg

from .. import workloads
from . import Case


class Calculation(Case):
    """Its layers are the formula's named images."""

    def bound(self, arrays):
        images = {name: arrays[name] for name in self.layers}
        return functools.partial(gpuimg.calc, arrays["image"], **self.settings, images=images)


@functools.cache
def dark():
    return np.random.default_rng(6).poisson(100, (workloads.HEIGHT, workloads.WIDTH)).astype(np.uint16)


@functools.cache
def flat():
    """Light that falls off towards the corners."""
    y, x = np.indices((workloads.HEIGHT, workloads.WIDTH))
    light = 30000 - ((x - workloads.WIDTH / 2) ** 2 + (y - workloads.HEIGHT / 2) ** 2) / 500
    return np.random.default_rng(7).normal(light, 150).astype(np.float32)


def flat_field(xp, v, dark, flat):
    return (v - dark) / flat


def ccd(xp, v, dark, flat):
    light = flat - dark
    return (v - dark) / (light / xp.median(light))


def waves(xp, v):
    y, x = (xp.arange(length, dtype=v.dtype) for length in v.shape)
    return v * (1 + xp.sin((x + y[:, None]) / 20) / 2)


def close(output, expected):
    return np.allclose(output, expected, rtol=1e-4, atol=1e-4)


def case(title, formula, work, layers, tolerance=0):
    def reference(image):
        named = {name: make().astype(np.float64) for name, make in layers.items()}
        return work(np, image.astype(np.float64), **named).astype(np.float32)

    def prepare(image):
        source, named = cp.asarray(image), {name: cp.asarray(make()) for name, make in layers.items()}
        return lambda: work(cp, source.astype(cp.float32), **named)

    return Calculation(
        f"calc {title}",
        functools.partial(workloads.photo, "uint16"),
        "calc",
        reference,
        settings={"formula": formula},
        layers=layers,
        peers=[("CuPy", prepare)],
        peer_checks={"CuPy": close},
        tolerance=tolerance,
    )


def cases():
    frames = {"dark": dark, "flat": flat}
    yield case("flat-field", "(v - dark) / flat", flat_field, frames)
    yield case("CCD with a median", "(v - dark) / ((flat - dark) / median(flat - dark))", ccd, frames)
    yield case("sine", "v * (1 + sin((x + y) / 20) / 2)", waves, {}, tolerance=2**-7)  # float32's last bit
