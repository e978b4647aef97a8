"""Filters run over all channels alike, and then have the alpha channel put back as it was."""

from typing import Any

from ...backends.base import Image, Stream


def restore_alpha(stream: Stream, source: Image, result: Any) -> Image:
    if source.shape[2:] not in ((2,), (4,)):
        return result
    if stream.backend_name == "cuda":
        stream.load(__name__).copy_alpha(source, result)
    else:
        result[..., -1] = source[..., -1]  # type: ignore[index]
    return result
