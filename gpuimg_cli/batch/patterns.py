"""File names with fields, such as `{well}_{channel}.tif`: which fit, and which of them make one image."""

import difflib
import itertools
import math
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, NoReturn, TypeAlias

from ..errors import UsageError

#: The fields that run along an axis of one image, from the slowest.
AXES = ("time", "z", "channel")

_PIECE = re.compile(r"(?P<brace>\{\{|\}\})|\{(?P<field>[^{}]*)\}|(?P<star>\*+)|(?P<stray>[{}])|[^{}*]+")
_SEPARATOR = re.compile(r"([/\\])")
_DECIMAL = re.compile(r"-?[0-9]+(\.[0-9]+)?")
#: Whole numbers that fill more than this share of their range count planes, so one that is absent was lost.
#: Times may well be 0, 1, 2, 4 and 8.
_COUNTING = {"z": 0.5, "time": 0.9}

Axes: TypeAlias = tuple[tuple[str, tuple[str, ...]], ...]
#: A file's value along each of the axes.
_Place: TypeAlias = tuple[str, ...]


class _Gap(NamedTuple):
    """What lies between two fixed texts: a field, a `*`, or a field with a `*` on one side."""

    field: str = ""
    star: bool = False
    #: The field's part of it.
    kept: slice = slice(None)


class _Layout:
    """Fixed texts with gaps between them. One gap takes the slack, and the others are as short as can be.

    So each text is sought once, from the nearer end of the name, and no other place for it could do better.
    """

    def __init__(self, pieces: Iterable[str | _Gap]) -> None:
        self.texts, self.gaps = [""], list[_Gap]()
        for piece in pieces:
            if isinstance(piece, str):
                self.texts[-1] += piece
            elif self.texts[-1] or not self.gaps:
                self.gaps.append(piece)
                self.texts.append("")
            else:
                self.gaps[-1] = _joined(self.gaps[-1], piece)
        self.slack = next((at for at, gap in enumerate(self.gaps) if gap.star or gap.field not in AXES), 0)

    def fit(self, name: str) -> dict[str, str] | None:
        texts, gaps, slack = self.texts, self.gaps, self.slack
        if not gaps:
            return {} if name == texts[0] else None
        start, end, found = len(texts[0]), len(name) - len(texts[-1]), [""] * len(gaps)
        if start > end or not name.startswith(texts[0]) or not name.endswith(texts[-1]):
            return None
        for at in range(slack):
            if (place := name.find(texts[at + 1], start + bool(gaps[at].field), end)) < 0:
                return None
            found[at], start = name[start:place], place + len(texts[at + 1])
        for at in range(len(gaps) - 1, slack, -1):
            if not end or (place := name.rfind(texts[at], start, end - bool(gaps[at].field))) < 0:
                return None
            found[at], end = name[place + len(texts[at]) : end], place
        found[slack] = name[start:end]
        fields = {gap.field: text[gap.kept] for gap, text in zip(gaps, found, strict=True) if gap.field}
        return fields if all(fields.values()) else None


def _joined(first: _Gap, second: _Gap) -> _Gap:
    if first.field and second.field:
        raise ValueError(
            f"nothing tells where {{{first.field}}} ends and {{{second.field}}} begins. "
            "Put the text between them there, or make them one field"
        )
    if first.field and first.star:
        raise ValueError(f"nothing tells where {{{first.field}}} lies. Put fixed text on one side of it")
    return _Gap(first.field or second.field, True, slice(1) if first.field else slice(-1, None))


class Pattern:
    """`{name}` is a field of at least one character, `*` is anything else, and `{{` and `}}` are braces.

    Where a name fits in several ways, the first `*` or field that is no axis takes the slack. A field right
    beside a `*` is one character, as in `w{channel}*.tif`. One field may repeat, with the same text.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        try:
            self._pieces = list(_pieces(text))
            self._layout = _Layout(self._pieces)
        except ValueError as error:
            self._refuse(str(error))
        counts = Counter(gap.field for gap in self._layout.gaps if gap.field)
        self.fields = tuple(counts)
        #: The fields that are no axes.
        self.columns = tuple(field for field in counts if field not in AXES)
        self._repeated = [field for field in counts if counts[field] > 1]
        if len(self._repeated) > 1:  # to fit any number of them is NP-complete
            self._refuse(f"only one field may repeat. Write * for the second {{{self._repeated[1]}}}")

    def _refuse(self, cause: str) -> NoReturn:
        raise UsageError(f"In the pattern {self.text!r}: {cause}.") from None

    def fit(self, name: str) -> dict[str, str] | None:
        """The text of each field, if the whole name fits."""
        found = self._layout.fit(name)
        if found is None or not self._repeated:
            return found
        (field,) = self._repeated
        for text in self._candidates(field, name):
            pieces = (text if piece == _Gap(field) else piece for piece in self._pieces)
            if (others := _Layout(pieces).fit(name)) is not None:
                return found | others | {field: text}
        return None

    def _candidates(self, field: str, name: str) -> list[str]:
        """The texts that the repeated field might have, the likeliest first."""
        layout = self._layout
        at, *again = (at for at, gap in enumerate(layout.gaps) if gap.field == field)
        before, after = layout.texts[at : at + 2]
        if any(layout.gaps[each].star for each in (at, *again)):
            texts = set(name)
        else:
            starts = [start for start in range(len(name)) if name.endswith(before, 0, start)]
            ends = [end for end in range(len(name) + 1) if name.startswith(after, end)]
            texts = {name[start:end] for start in starts for end in ends if start < end}
        often = sorted(text for text in texts if name.count(text) > len(again))
        return sorted(often, key=len, reverse=at == layout.slack)

    def spelled(self, fields: Mapping[str, str]) -> str:
        """The name with these fields, and with any `*` left in it."""
        return "".join(
            each if isinstance(each, str) else fields.get(each.field, "*") for each in self._pieces
        )


def _pieces(text: str) -> Iterator[str | _Gap]:
    if not text:
        raise ValueError("it is empty. Write a file's name with fields, such as {well}_{channel}.tif")
    if "/" in text or os.sep in text:
        raise ValueError("it is for the names of files alone. Give their folder as the input")
    for piece in _PIECE.finditer(text):
        if stray := piece["stray"]:
            raise ValueError(f"a {stray} has no partner. Write {stray * 2} for a brace in the name")
        if piece["field"] is not None:
            yield _Gap(_checked(piece["field"]))
        else:
            yield _Gap(star=True) if piece["star"] else piece[0][0] if piece["brace"] else piece[0]


def _checked(field: str) -> str:
    if (bare := re.split("[:!]", field)[0]) != field and bare.isidentifier():
        raise ValueError(f"a field takes no format. Write {{{bare}}}")
    if not field.isidentifier():
        raise ValueError(f"{{{field}}} is no field. Name one with letters, digits and _, as in {{well}}")
    if field not in AXES and (near := difflib.get_close_matches(field.lower(), AXES, 1, 0.8)):
        raise ValueError(
            f"{{{field}}} would join no files into one image. "
            f"Write {{{near[0]}}}, or a name less like it for a column"
        )
    return field


class Group(NamedTuple):
    """The files of one image. All is plain strings, since a batch may have a million."""

    #: In raster order of the axes. With a fault, those that there are.
    files: tuple[str, ...]
    #: Each with the texts of its values, in natural order. All the images of a batch have the same.
    axes: Axes
    #: The texts of the other fields, in the pattern's order.
    fields: tuple[str, ...]
    #: Why the files make no image, to follow the path of the first.
    fault: str | None = None


def groups(pattern: Pattern, paths: Iterable[str]) -> tuple[list[Group], int]:
    """The images in the order of their first files, and the count of the files that do not fit.

    Files of one folder whose other fields agree are one image. Without an axis, each file is its own.
    """
    names = [name for name in AXES if name in pattern.fields]
    others = pattern.columns
    images: dict[tuple[str | int, tuple[str, ...]], list[tuple[_Place, str]]] = {}
    places: dict[_Place, _Place] = {}  # one copy of each
    unmatched = 0
    for number, path in enumerate(paths):
        folder, name = os.path.split(path)
        if (found := pattern.fit(name)) is None:
            unmatched += 1
            continue
        place = tuple([found[axis] for axis in names])
        key = folder if names else number, tuple([found[field] for field in others])
        images.setdefault(key, []).append((places.setdefault(place, place), path))

    axes = tuple((name, _along(name, {place[at] for place in places})) for at, name in enumerate(names))
    ranks = [{text: rank for rank, text in enumerate(texts)} for _, texts in axes]
    order = {place: [rank[text] for rank, text in zip(ranks, place, strict=True)] for place in places}
    result = []
    for (_, fields), files in images.items():
        files.sort(key=lambda file: order[file[0]])
        fault = _crowded(files, names) or _lacking(files, axes, pattern, zip(others, fields, strict=True))
        result.append(Group(tuple([path for _, path in files]), axes, fields, fault))
    return result, unmatched


def _along(axis: str, texts: set[str]) -> tuple[str, ...]:
    """An axis's values in order, with those that a count skips."""
    if axis in _COUNTING and all(text.isdecimal() for text in texts) and (numbers := set(map(int, texts))):
        every, digits = range(min(numbers), max(numbers) + 1), min(map(len, texts))
        if len(numbers) > _COUNTING[axis] * (every.stop - every.start):
            texts = texts | {f"{number:0{digits}}" for number in every if number not in numbers}
    return tuple(_in_natural_order(texts))


def _in_natural_order(texts: Collection[str]) -> list[str]:
    """2 comes before 10, and 0.25 before 0.5. A dash that all begin with is no sign."""
    if all(map(_DECIMAL.fullmatch, texts)) and not all(text.startswith("-") for text in texts):
        return sorted(texts, key=lambda text: (float(text), len(text), text))

    def key(text: str) -> tuple[list[str | int], str]:
        parts = re.split("([0-9]+)", text.casefold())
        return [int(part) if at % 2 else part for at, part in enumerate(parts)], text

    return sorted(texts, key=key)


def _crowded(files: Sequence[tuple[_Place, str]], axes: Sequence[str]) -> str | None:
    for (place, first), (other, second) in itertools.pairwise(files):
        if place == other:
            where = ", ".join(map(" ".join, zip(axes, place, strict=True)))
            return (
                f"{os.path.split(first)[1]} and {os.path.split(second)[1]} are both {where} of one image; "
                "put a field in the pattern for what tells them apart"
            )
    return None


def _lacking(
    files: Sequence[tuple[_Place, str]], axes: Axes, pattern: Pattern, fields: Iterable[tuple[str, str]]
) -> str | None:
    if not (count := math.prod(len(texts) for _, texts in axes) - len(files)):
        return None
    present, (names, texts) = {place for place, _ in files}, zip(*axes, strict=True)
    place = next(place for place in itertools.product(*texts) if place not in present)
    name = pattern.spelled(dict([*fields, *zip(names, place, strict=True)]))
    lacks = name if count == 1 else f"{name} and {count - 1:,} more"
    return f"its image lacks {lacks}; add what is missing, or run images of another shape on their own"


def fields_in(template: str) -> tuple[str, ...]:
    """The names in braces in a path, each once."""
    found = (piece["field"] or "" for piece in _PIECE.finditer(template))
    return tuple(dict.fromkeys(filter(str.isidentifier, found)))


def fill(template: str, fields: Mapping[str, str]) -> str:
    """The path with these fields filled in. Other braces stay, but beside a field `{{` and `}}` are one."""
    if not (used := [name for name in fields_in(template) if name in fields]):
        return template

    def text(piece: re.Match[str]) -> str:
        return piece[0][0] if piece["brace"] else fields.get(piece["field"], piece[0])

    parts = _SEPARATOR.split(template)
    filled = [_PIECE.sub(text, part) for part in parts]
    path = "".join(filled)
    if (
        any(fields[name] == ".." or _SEPARATOR.search(fields[name]) for name in used)
        or any(new != old and not new.strip(". ") for old, new in zip(parts, filled, strict=True))
        or (os.path.splitdrive(path)[0] and not os.path.splitdrive(template)[0])
    ):
        raise UsageError(
            f"{template} would become {path}, and no field may leave its folder. Rename the file."
        )
    return path
