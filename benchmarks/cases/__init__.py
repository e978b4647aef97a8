"""What `benchmarks.kernels` times. Each module here has a function `cases` that yields some."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

import gpuimg_cli as gpuimg
from gpuimg_cli.ops import OPERATIONS
from gpuimg_cli.pipeline import run_steps


@dataclass
class Case:
    title: str
    #: Makes the input, and is called only if the case is run.
    image: Callable
    operation: str
    #: reference(image) is the result, computed on the CPU. By default it is the multicore backend's.
    reference: Callable | None = None
    settings: dict = field(default_factory=dict)
    #: Further inputs, by parameter: functions like `image`.
    layers: dict = field(default_factory=dict)
    #: See `benchmarks.nvidia`.
    peers: list = field(default_factory=list)
    #: check(output, expected) for each peer, by name. Those not named have another definition.
    peer_checks: dict = field(default_factory=dict)
    preview: bool = False
    tolerance: float = 0
    #: In microseconds, on an H100.
    target: float | None = None

    def prepare(self, stream, image):
        """Puts the inputs on the card. Gives a function that queues our work and returns its result."""
        layers = {name: stream.upload(make()) for name, make in self.layers.items()}
        step, source = OPERATIONS[self.operation].step(**self.settings).given(**layers), stream.upload(image)
        return lambda: run_steps(stream, source, [step], self.preview).pixels

    def check(self, stream, result, image):
        """Raises if the result is wrong. Gives what peers are checked against, and the bytes of output."""
        output = stream.download(result)
        stream.wait()
        expected = self.reference(image) if self.reference else self.call(image, backend="multicore")
        if self.tolerance or not np.array_equal(output, expected):
            np.testing.assert_allclose(output, expected, rtol=0, atol=self.tolerance, err_msg=self.title)
        return expected, output.nbytes

    def call(self, image, **options):
        """The Python function, as a user calls it."""
        layers = {name: make() for name, make in self.layers.items()}
        return getattr(gpuimg, self.operation.replace("-", "_"))(image, **self.settings, **layers, **options)
