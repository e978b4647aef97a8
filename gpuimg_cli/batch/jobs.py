"""Which file goes where. Paths are plain strings here, since a batch may have a million."""

import functools
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from .. import formats
from ..errors import FileError, UsageError

NOWHERE = "null:"

_LAST_SUFFIXES = re.compile(r"(\.[A-Za-z]+[28]?){1,2}\Z")


class Job(NamedTuple):
    source: str
    #: None where no image is wanted.
    target: str | None
    #: Which of the file's images, where each has a job. The tables count its planes on from the last one's.
    series: int | None = None
    first_plane: int = 0
    #: Whether a wildcard or a slip may have named an original as the target. It is then kept as a backup.
    guarded: bool = False
    #: Whether the target exists, and is to stay if it agrees with the result.
    checked: bool = False


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    other_files: int = 0  # hidden, or no images
    subfolders: int = 0  # not entered
    links: int = 0  # to folders that are taken under another name
    failures: list[FileError] = field(default_factory=list)  # folders that cannot be read


class _Trees:
    """The input folders. A folder is taken in its own place among them, else under the first link to it."""

    def __init__(self, sources: Sequence[Path]) -> None:
        self._roots = {Path(os.path.realpath(source)) for source in sources if os.path.isdir(source)}
        self._linked: set[str] = set()

    def follows(self, real: str) -> bool:
        """Whether to enter a folder that was reached by way of a link."""
        for folder in (Path(real), *Path(real).parents):
            if folder in self._roots:
                return False
            if folder.name.startswith("."):  # no walk goes through it
                break
        first = real not in self._linked
        self._linked.add(real)
        return first


def plan(inputs: Sequence[str], output: str, recursive: bool = False, format: str | None = None) -> Plan:
    if not all((*inputs, output)):
        raise UsageError("A path is empty. Name the current folder as a dot.")
    suffix = "." + format.lstrip(".") if format else None
    if suffix and not formats.for_suffix(suffix):
        raise _not_written(f"--format {format}")
    sources, target = [Path(name) for name in inputs], Path(output)
    if output != NOWHERE and not output.endswith(("/", os.sep)) and not os.path.isdir(target):
        if len(sources) == 1 and not os.path.isdir(sources[0]):
            return Plan([_file_to_file(sources[0], target, suffix)])
        if os.path.exists(target) or formats.is_image(target):
            raise UsageError(f"{output} names a file, and these inputs need a folder. Name one as OUTPUT.")

    result, folder, real_target = Plan(), _prefix(target), os.path.realpath(target)
    trees = _Trees(sources) if recursive else None
    for source in sources:
        for path, name in _files(source, real_target, trees, suffix, result):
            result.jobs.append(Job(path, None if output == NOWHERE else folder + name))
    if result.failures and not result.jobs:
        raise result.failures[0]
    if not result.jobs:
        hint = "add --recursive to go into its folders" if result.subfolders else "check the path"
        raise FileError(f"{', '.join(inputs)}: no images; {hint}")
    return result


def _file_to_file(source: Path, target: Path, suffix: str | None) -> Job:
    try:
        source.stat()
    except OSError as error:
        raise _unreachable(source, error) from error
    if suffix and formats.for_suffix(suffix) != formats.for_name(target):
        raise UsageError(f"--format {suffix[1:]} is for folders, and {target} names a file. End it in /.")
    if not formats.for_name(target):
        raise _not_written(str(target))
    return Job(str(source), str(target), guarded=True)


def _unreachable(path: Path, error: OSError) -> FileError:
    way_out = "check the permissions" if isinstance(error, PermissionError) else "check the path"
    return FileError(f"{path}: {str(error.strerror).lower()}; {way_out}")


def _not_written(origin: str) -> UsageError:
    known = ", ".join(format.suffixes[0] for format in formats.FORMATS)
    return UsageError(f"{origin} names no format that gpuimg writes. Use {known}; or end a folder in /.")


def _prefix(folder: Path) -> str:
    """What goes before the name of a file in the folder."""
    return str(folder / "x")[:-1]


def _ending(name: str) -> tuple[str, bool]:
    """The end of the name that tells its format, if any, and whether that format is written."""
    found = _LAST_SUFFIXES.search(name, 1)
    return _format_among(found[0]) if found else ("", False)


@functools.lru_cache(1024)
def _format_among(suffixes: str) -> tuple[str, bool]:
    path = Path("name" + suffixes)
    return formats.ending(path), formats.for_name(path) is not None


def _renamed(name: str, ending: str, written: bool, suffix: str | None) -> str:
    """`--format` leaves the .ome of a name."""
    stem = name.removesuffix(ending[4:] if ending[:5].lower() == ".ome." and suffix != ".ome.tif" else ending)
    return name if written and not suffix else stem + (suffix or ".tif")


def _files(
    source: Path, output: str, trees: _Trees | None, suffix: str | None, tally: Plan
) -> Iterator[tuple[str, str]]:
    """Each image at or under `source`, with its path within the output folder. `trees` makes it recursive."""

    def visit(folder: Path, real: str, linked: bool) -> Iterator[tuple[str, str]]:
        try:
            with os.scandir(folder) as entries:
                is_folder = {entry.name: _is_folder(entry) for entry in entries}
        except OSError as error:
            tally.failures.append(_unreachable(folder, error))
            return
        prefix, within = _prefix(folder), _prefix(folder.relative_to(source))
        for name in sorted(is_folder):
            if name.startswith("."):
                tally.other_files += 1
            elif not is_folder[name]:
                ending, written = _ending(name)
                if written or formats.is_image(folder / name):
                    yield prefix + name, within + _renamed(name, ending, written, suffix)
                else:
                    tally.other_files += 1
            elif (inner := os.path.realpath(prefix + name)) != output:
                by_link = linked or Path(inner) != Path(real, name)
                if not trees:
                    tally.subfolders += inner != real
                elif not by_link or trees.follows(inner):
                    yield from visit(folder / name, inner, by_link)
                else:
                    tally.links += 1

    if os.path.isdir(source):
        yield from visit(source, os.path.realpath(source), False)
    else:
        yield str(source), _renamed(source.name, *_ending(source.name), suffix)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return os.path.isdir(entry) if entry.is_symlink() else entry.is_dir()
