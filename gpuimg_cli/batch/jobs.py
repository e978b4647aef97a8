"""Which file goes where. All that can be refused before any work is refused here."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .. import formats
from ..errors import FileError, UsageError

NOWHERE = "null:"


@dataclass(frozen=True)
class Job:
    source: Path
    #: None where no image is wanted.
    target: Path | None


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    other_files: int = 0  # hidden, or no images
    subfolders: int = 0  # not entered
    failures: list[FileError] = field(default_factory=list)  # folders that cannot be read


def plan(
    inputs: Sequence[str],
    output: str,
    recursive: bool = False,
    format: str | None = None,
    report: Path | None = None,
) -> Plan:
    """`report` is a further file that the command will write."""
    if not all((*inputs, output)):
        raise UsageError("A path is empty. Name the current folder as a dot.")
    suffix = _known("." + format.lstrip("."), f"--format {format}") if format else None
    sources, target = [Path(name) for name in inputs], Path(output)
    one_file = len(sources) == 1 and not os.path.isdir(sources[0])
    named_as_folder = output.endswith(("/", os.sep)) or os.path.isdir(target)

    result = Plan()
    if one_file and output != NOWHERE and not named_as_folder:
        try:
            sources[0].stat()
        except OSError as error:
            raise _unreachable(sources[0], error) from error
        if suffix and formats.for_suffix(suffix) != formats.for_suffix(target.suffix):
            raise UsageError(f"--format {format} is for folders, and {output} names a file. End it in /.")
        _known(target.suffix, output)
        result.jobs.append(Job(sources[0], target))
    else:
        if output != NOWHERE and not named_as_folder and (os.path.exists(target) or formats.is_image(target)):
            raise UsageError(f"{output} names a file, and these inputs need a folder. Name one as OUTPUT.")
        for source in sources:
            for path, name in _files(source, target, recursive, result):
                result.jobs.append(Job(path, None if output == NOWHERE else target / _renamed(name, suffix)))
    if result.failures and not result.jobs:
        raise result.failures[0]
    if not result.jobs:
        hint = "add --recursive to go into its folders" if result.subfolders else "check the path"
        raise FileError(f"{', '.join(inputs)}: no images; {hint}")
    _refuse_clashes(result.jobs, report)
    for folder in {path.parent for path in (report, *(job.target for job in result.jobs)) if path}:
        _refuse_unwritable(folder)
    return result


def _unreachable(path: Path, error: OSError) -> FileError:
    way_out = "check the permissions" if isinstance(error, PermissionError) else "check the path"
    return FileError(f"{path}: {str(error.strerror).lower()}; {way_out}")


def _known(suffix: str, origin: str) -> str:
    if formats.for_suffix(suffix) is None:
        known = ", ".join(format.suffixes[0] for format in formats.FORMATS)
        raise UsageError(f"{origin} names no format that gpuimg writes. Use {known}; or end a folder in /.")
    return suffix


def _renamed(name: Path, suffix: str | None) -> Path:
    if formats.for_suffix(name.suffix):
        return name.with_suffix(suffix or name.suffix)
    return name.with_name(name.name + (suffix or ".tif"))


def _files(source: Path, output: Path, recursive: bool, tally: Plan) -> Iterator[tuple[Path, Path]]:
    """Each image at or under `source`, with its name in the output folder."""
    if not os.path.isdir(source):
        yield source, Path(source.name)
        return

    def visit(folder: Path, closed: set[str]) -> Iterator[tuple[Path, Path]]:
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError as error:
            tally.failures.append(_unreachable(folder, error))
            return
        closed = closed | {os.path.realpath(folder)}  # a link may lead back up
        for entry in entries:
            path = folder / entry.name
            if entry.name.startswith("."):
                tally.other_files += 1
            elif not os.path.isdir(path):
                if formats.is_image(path):
                    yield path, path.relative_to(source)
                else:
                    tally.other_files += 1
            elif os.path.realpath(path) not in closed:
                if recursive:
                    yield from visit(path, closed)
                else:
                    tally.subfolders += 1

    yield from visit(source, {os.path.realpath(output)})


def _identity(path: Path) -> object:
    """Equal for all names of one file, links and letter case included."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino


def _refuse_clashes(jobs: Sequence[Job], report: Path | None) -> None:
    inputs = {_identity(job.source) for job in jobs}
    makers: dict[str, Path] = {}
    for job in jobs:
        if job.target is None:
            continue
        if _identity(job.target) in inputs:
            raise UsageError(f"{job.target} is both an input and an output. Write somewhere else.")
        name = os.path.normcase(job.target)
        if name in makers:
            raise UsageError(
                f"{makers[name]} and {job.source} would both be written to {job.target}. "
                "Rename one, or process them apart."
            )
        makers[name] = job.source
    if report is None:
        return
    taken = os.path.exists(report) and not report.is_file()
    if taken or str(report) == "-" or formats.is_image(report) or _identity(report) in inputs:
        raise UsageError(f"{report} is no place for a report. Give a file's name, such as times.json.")


def _refuse_unwritable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))
    if not nearest.is_dir():
        raise FileError(f"{nearest}: a file is where a folder is needed; choose another OUTPUT")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise FileError(f"{nearest}: this folder cannot be written; check its permissions, or choose another")
