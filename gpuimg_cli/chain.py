"""Steps as text: "median --size 5 | label --threshold otsu". The whole chain is checked here."""

import re
import shlex
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from .errors import UsageError, did_you_mean
from .operation import Operation, Param, Step
from .ops import OPERATIONS, window
from .params import Choice, flag, layer

_LINE_JOIN = re.compile(r"\\\r?\n")
_PIECE = re.compile(
    r"""(?P<join>\\\r?\n) | (?P<space>[ \t\r\n]+) | (?P<bar>\|)
    | '(?P<single>[^']*)' | "(?P<double>(?:\\.|[^"\\])*)" | \\(?P<escaped>[ \t\r'"\\|])
    | (?P<open>['"]|\\\Z) | (?P<plain>.)""",
    re.VERBOSE | re.DOTALL,
)


def steps_of(operation: Operation, **given: Any) -> tuple[Step, ...]:
    """The operation with checked parameters, after a window step if `window` is among them."""
    return (*windowed(given.pop("window", None)), operation.step(**given))


def windowed(value: Any) -> tuple[Step, ...]:
    """The step that `--window` stands for, or none for None."""
    return () if value is None else (window.OPERATION.step(window=value),)


def parse(text: str, outside: Collection[str] = ()) -> tuple[Step, ...]:
    """`outside` has the options of the command, so that one that strays into a step is told where to go."""
    steps: list[Step] = []
    for part, words in _parts(text):
        operation = _operation(part, words)
        try:
            steps += steps_of(operation, **_values(operation, iter(words[1:]), outside))
        except UsageError as error:
            raise UsageError(f"In the step {part!r}: {error}") from None
    return tuple(steps)


def _parts(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each step's text and its words. Unlike a shell's, a backslash that has nothing to escape stays."""
    words: list[str] = []
    start, in_word = 0, False

    def part(end: int | None = None) -> str:
        return _LINE_JOIN.sub("", text[start:end]).strip()

    for piece in _PIECE.finditer(text):
        kind = str(piece.lastgroup)
        if kind == "open":
            raise UsageError(f"In the step {part()!r}: a quote is not closed, or a backslash ends it.")
        if kind == "bar":
            yield part(piece.start()), words
            words, start, in_word = [], piece.end(), False
        elif kind == "space":
            in_word = False
        elif kind != "join":
            letters = _LINE_JOIN.sub("", piece[kind])
            letters = re.sub(r'\\(["\\])', r"\1", letters) if kind == "double" else letters
            words.append(words.pop() + letters if in_word else letters)
            in_word = True
    yield part(), words


def _operation(part: str, words: list[str]) -> Operation:
    if not words:
        raise UsageError(
            "A step is empty. Name an operation on each side of every |, as in 'median | label'."
        )
    name = words[0]
    if name in OPERATIONS:
        return OPERATIONS[name]
    if name.lstrip("-") == window.OPERATION.name:
        way_out = " A window is an option of the step after it, as in 'median --window 40,400'."
    elif name.startswith("-"):
        way_out = " An option follows the name of its operation."
    else:
        way_out = did_you_mean(name, OPERATIONS) or f" Begin each with one of {', '.join(OPERATIONS)}."
    raise UsageError(f"{part!r} is no step.{way_out}")


def _values(operation: Operation, words: Iterator[str], outside: Collection[str]) -> dict[str, Any]:
    params = {param.option: param for param in (*operation.params, window.WINDOW)}
    values: dict[str, Any] = {}
    for word in words:
        option, joined, value = word.partition("=")
        if option not in params:
            raise UsageError(_stray(operation, option, params, outside))
        param = params[option]
        if param.kind is flag:
            if joined:
                raise UsageError(f"{option} takes no value.")
            values[param.name] = True
            continue
        if not joined and ((value := next(words, option)) in params):
            raise UsageError(f"{option} needs a value.")
        _check_choice(param, value)
        if param.kind is layer and value.startswith("~/"):  # in quotes, the shell has left it alone
            value = str(Path(value).expanduser())
        values[param.name] = [*values.get(param.name, ()), value] if param.repeats else value
    return values


def _stray(operation: Operation, word: str, params: Collection[str], outside: Collection[str]) -> str:
    if word in outside:
        return f"{word} is an option of the command. Move it outside the quotes."
    if word in OPERATIONS and f"--{word}" not in params:
        return f"{word} is a step of its own. Put a | before it."
    way_out = did_you_mean(word, params) or f" It takes {', '.join(params)}."
    return f"{operation.name} has no option {word}.{way_out}"


def _check_choice(param: Param, value: str) -> None:
    if isinstance(param.kind, Choice):
        try:
            param.check(value)
        except UsageError as error:
            raise UsageError(f"{error}{did_you_mean(value, map(str, param.kind.options))}") from None


def spell(steps: Iterable[Step]) -> str:
    """The steps as a user would type them, less the values that are the default. FILE stands for any path."""
    parts: list[str] = []
    first: list[str] = []  # a window, which is an option of the step after it
    for step in steps:
        if step.operation.name == window.OPERATION.name:
            first = [window.WINDOW.option, _spelled(dict(step.values)[window.WINDOW.name])]
        else:
            parts.append(shlex.join([step.operation.name, *first, *_options(step)]))
            first = []
    return " | ".join(parts or [shlex.join(["convert", *first])])


def _options(step: Step) -> Iterator[str]:
    values = dict(step.values)
    for param in step.operation.params:
        if (value := values[param.name]) != param.check(param.default):
            for item in value if param.repeats else ["FILE" if param.kind is layer else value]:
                yield from [param.option] if param.kind is flag else [param.option, _spelled(item)]


def _spelled(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_spelled, value))
    return repr(value).removesuffix(".0") if isinstance(value, float) else str(value)
