"""Steps as text: "nuclei = dna | median 5 | label --threshold otsu". The whole chain is checked here."""

from .links import INPUT, Builder, Chain, File, Link, Ref, checked_name
from .parsing import at_home, parse, read
from .spelling import spell

__all__ = [
    "INPUT",
    "Builder",
    "Chain",
    "File",
    "Link",
    "Ref",
    "at_home",
    "checked_name",
    "parse",
    "read",
    "spell",
]
