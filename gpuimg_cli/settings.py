"""The options that say how outputs are compressed."""

from collections.abc import Iterable
from typing import Any

from .errors import UsageError, option
from .formats import FORMATS, Format
from .formats.catalog import Settings
from .operation import Param
from .params import Choice, Integer

SETTINGS = (
    Param(
        "quality", Integer(1, 100), None, "The quality of JPEG outputs, from 1 to 100.  [default: 95]", "N"
    ),
    Param(
        "chroma",
        Choice((420, 444)),
        None,
        "Store JPEG colour at half resolution (420) or at full resolution (444).  [default: 420]",
    ),
    Param(
        "compression",
        Choice(("deflate", "none", "zstd")),
        None,
        "The compression of TIFF outputs.  [default: deflate]",
    ),
)


def checked(**given: Any) -> Settings:
    return tuple(
        (each.name, each.check(given[each.name])) for each in SETTINGS if given[each.name] is not None
    )


def refuse_unused(settings: Settings, targets: Iterable[Format | None]) -> None:
    used = {name for target in set(targets) if target for name, _ in target.settings}
    for name in (name for name, _ in settings if name not in used):
        owner = next(format for format in FORMATS if name in dict(format.settings))
        raise UsageError(
            f"{option(name)} is for {owner.name}, and no output is that. Write {owner.suffixes[0]}."
        )
