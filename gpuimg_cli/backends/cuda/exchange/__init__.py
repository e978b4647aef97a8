"""Arrays that other libraries keep on the card: taking them in, and handing results out.

A call's work goes on the caller's current stream, after what that has queued.
"""

from .layout import deliver, gather, is_aligned, room_for, to_host
from .results import GpuArray, join, view_of
from .views import Layout, View, layout_of

__all__ = [
    "GpuArray",
    "Layout",
    "View",
    "deliver",
    "gather",
    "is_aligned",
    "join",
    "layout_of",
    "room_for",
    "to_host",
    "view_of",
]
