"""The Python functions. Importing them loads no NumPy."""

from .files import read, write
from .functions import FUNCTIONS, measure, run

__all__ = ["FUNCTIONS", "measure", "read", "run", "write"]
