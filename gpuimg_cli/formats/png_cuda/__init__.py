"""PNG on the card: all of encoding, and the row filters of decoding. Only inflating is left to the host."""

from .codec import Encoded, encode, unfilter

__all__ = ["Encoded", "encode", "unfilter"]
