"""One file's way through a backend: one upload, every step, the measurements, the picture, one download."""

from .files import Findings, Pipeline, Product
from .steps import run_steps

__all__ = ["Findings", "Pipeline", "Product", "run_steps"]
