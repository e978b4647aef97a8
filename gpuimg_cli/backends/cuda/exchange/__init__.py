"""Arrays that other libraries keep on the card: taking them in, and handing results out.

A call starts after what the caller's current stream has queued, and returns when its own work is done. So
the caller may drop or overwrite an input at once, and use a result on any stream.
"""

from .layout import gather, to_host
from .results import GpuArray, hand_out, view_of
from .views import View, card_of

__all__ = ["GpuArray", "View", "card_of", "gather", "hand_out", "to_host", "view_of"]
