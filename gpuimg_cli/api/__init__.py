"""The Python functions. Importing them loads no NumPy."""

from .files import describe, read, write
from .functions import FUNCTIONS, measure, run

__all__ = ["FUNCTIONS", "describe", "measure", "read", "run", "write"]
