"""A chain's text as statements, their parts between bars, and the words of each part."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..errors import UsageError

_LINE_JOIN = re.compile(r"\\\r?\n")
_PIECE = re.compile(
    r"""(?P<join>\\\r?\n) | (?P<line>\n) | (?P<space>[ \t\r]+) | (?P<bar>\|) | (?P<semicolon>;) | (?P<hash>\#)
    | '(?P<single>[^']*)' | "(?P<double>(?:\\.|[^"\\])*)" | \\(?P<escaped>[ \t\r'"\\|])
    | (?P<open>['"]|\\\Z) | (?P<plain>[\w./-]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_NAMING = re.compile(r"[ \t\r]*(\w[\w-]*)[ \t]*=(?!=)")


class Part(NamedTuple):
    #: As it was typed, for messages.
    text: str
    words: list[str]


class Statement(NamedTuple):
    name: str | None
    parts: list[Part]


def statements(text: str, comments: bool = False) -> list[Statement]:
    """Empty ones are left out."""
    found = [Statement(None, [])]
    typed: list[str] = []
    words: list[str] = []
    in_word = False
    for kind, letters, as_typed in _pieces(text, comments):
        if kind == "open":
            part = "".join([*typed, as_typed]).strip()
            raise UsageError(f"In the step {part!r}: a quote is not closed, or a backslash ends it.")
        if kind in ("bar", "end"):
            found[-1].parts.append(Part("".join(typed).strip(), words))
            typed, words = [], []
            if kind == "end":
                found.append(Statement(letters or None, []))
        else:
            typed.append(as_typed)
            if kind == "word":
                words.append(words.pop() + letters if in_word else letters)
        in_word = kind == "word"
    return [each for each in found[:-1] if each.name or len(each.parts) > 1 or each.parts[0].words]


def _pieces(text: str, comments: bool) -> Iterator[tuple[str, str, str]]:
    """The kind of each, its letters, and its text. The letters of an "end" name the next statement.

    Unlike a shell's, a backslash that has nothing to escape stays. A ; may be part of a file's name until a
    statement has been named.
    """
    at, any_named, fresh = 0, False, True
    while at < len(text):
        if fresh and (naming := _NAMING.match(text, at)):
            yield "end", naming[1], ""
            at, any_named, fresh = naming.end(), True, False
            continue
        piece = _PIECE.match(text, at)
        assert piece
        kind = str(piece.lastgroup)
        at, fresh = piece.end(), kind in ("line", "semicolon")
        if kind == "hash" and comments:
            at = end if (end := text.find("\n", at)) >= 0 else len(text)
        elif kind == "semicolon" and (any_named or not text[at : at + 1].strip() or _NAMING.match(text, at)):
            yield "end", "", ""
        elif kind in ("line", "space"):
            yield "space", "", piece[0]
        elif kind in ("bar", "open"):
            yield kind, "", text[piece.start() :] if kind == "open" else ""
        elif kind != "join":
            letters = _LINE_JOIN.sub("", piece[kind])
            letters = re.sub(r'\\(["\\])', r"\1", letters) if kind == "double" else letters
            yield "word", letters, _LINE_JOIN.sub("", piece[0])
    yield "end", "", ""
