"""One file's lines of a table, which a long stack has too many of to keep in memory."""

from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile
from typing import IO, Any, Self

#: Beyond so many bytes they go to a nameless file, and come back in pieces of this size.
_HELD = 8 << 20


class Rows:
    """They stay in pieces: joining a million would hold other threads up."""

    def __init__(self, pieces: Iterable[bytes] = ()) -> None:
        self._pieces: list[bytes] = []
        self._file: IO[bytes] | None = None
        self._held = self.nbytes = 0
        self.__iadd__(pieces)

    def __iadd__(self, pieces: Iterable[bytes]) -> Self:
        for piece in pieces:
            if self._held > _HELD:
                self._file = self._file or TemporaryFile()  # noqa: SIM115
                self._file.writelines(self._pieces)
                self._pieces, self._held = [], 0
            self._pieces.append(piece)
            self._held += len(piece)
            self.nbytes += len(piece)
        return self

    def __iter__(self) -> Iterator[bytes]:
        if file := self._file:
            file.seek(0)
            yield from iter(lambda: file.read(_HELD), b"")
        yield from self._pieces

    def __bool__(self) -> bool:
        return self.nbytes > 0

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (list(self),)
