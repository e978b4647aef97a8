"""PNG on the card: all of encoding, and the row filters of decoding. Only inflating is left to the host."""

from .codec import encode, unfilter

__all__ = ["encode", "unfilter"]
