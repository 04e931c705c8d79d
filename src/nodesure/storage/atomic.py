"""A result folder, or a file, that appears whole or not at all."""

import json
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from nodesure.errors import InputError, NodesureError

# What a run may write. A replaced result loses these; anything else in it is the user's.
RESULT_FILES = frozenset(
    {
        "clusters.csv",
        "embeddings.npy",
        "graph.npz",
        "held_out.csv",
        "held_out.parquet",
        "levels.csv",
        "levels.parquet",
        "link_model.safetensors",
        "memberships.npz",
        "missing_links.parquet",
        "model.safetensors",
        "nodes.csv",
        "nodes.parquet",
        "placement.safetensors",
        "probabilities.csv",
        "probabilities.parquet",
        "report.html",
        "spread.npy",
        "summary.json",
        "tree.csv",
        "tree.parquet",
    }
)
# In a work folder: the result being written, the one it replaces, and the mark of a finished
# result that could not be moved out.
_NEW, _OLD, _KEEP = "new", "old", "keep"


def is_result(path: Path) -> bool:
    try:
        versions = json.loads((path / "summary.json").read_bytes())["versions"]
        is_ours = "nodesure" in versions
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return is_ours and any(
        (path / name).is_file() for name in ("model.safetensors", "nodes.parquet")
    )


def check_output(path: str | Path, force: bool = False, inputs: Iterable[Path] = ()) -> None:
    """Refuse now a path that `atomic_folder` would refuse after hours of training."""
    try:
        folder = Path(path).expanduser().resolve()
        _recover(folder)
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{path} is a file. Give --out a new folder.")
        if folder.exists() and any(folder.iterdir()):
            if not is_result(folder):
                raise InputError(
                    f"{path} is not a nodesure result, and is never replaced. "
                    "Give --out a new or empty folder."
                )
            check_not_inputs([Path(path) / name for name in RESULT_FILES], inputs)
            if not force:
                raise InputError(f"{path} already holds a result. Add --force to replace it.")
        if folder == Path.cwd() or os.path.ismount(folder):
            raise InputError(
                f"{path} is the current folder or a mount point, so it cannot be put in place "
                f"whole. Give --out a folder inside it, such as {Path(path) / 'run'}."
            )
        nearest = next(parent for parent in folder.parents if parent.exists())
        Path(tempfile.mkdtemp(prefix=_work_prefix(folder), dir=nearest)).rmdir()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another --out.") from error


def check_not_inputs(outputs: list[Path], inputs: Iterable[Path]) -> None:
    for read in inputs:
        for written in outputs:
            with suppress(OSError):  # one of the two is absent
                if written.expanduser().samefile(read):
                    raise InputError(
                        f"{written} is an input, and would be overwritten. Choose another --out."
                    )


@contextmanager
def atomic_folder(
    path: str | Path, force: bool = False, inputs: Iterable[Path] = ()
) -> Iterator[Path]:
    """Yield an empty folder to write into, which becomes `path` if the block succeeds."""
    check_output(path, force, inputs)
    folder = Path(path).expanduser().resolve()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        prefix = f"{_work_prefix(folder)}{os.getpid()}-"
        work = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.parent))
        try:
            (work / _NEW).mkdir()
            yield work / _NEW
            _flush(work / _NEW)
            _inherit_access(work / _NEW, folder)
            _put_in_place(work, folder, path, force)
        except BaseException:
            with suppress(OSError):  # the first error is the one to report
                _settle(work, folder)
            raise
    except OSError as error:
        raise NodesureError(f"Could not write {path}: {error.strerror or error}.") from error
    try:
        _settle(work, folder)
    except OSError as error:
        raise NodesureError(
            f"Wrote {path}, but could not move your own files into it: {error.strerror}. "
            f"They are in {work / _OLD}."
        ) from error


@contextmanager
def scratch_folder(path: str | Path) -> Iterator[Path]:
    """On the disk of the result `path`. If the run is killed, the next one clears it away."""
    folder = Path(path).expanduser().resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    prefix = f"{_work_prefix(folder)}{os.getpid()}-"
    with tempfile.TemporaryDirectory(prefix=prefix, dir=folder.parent) as work:
        yield Path(work)


def replace_file(path: Path, parts: Iterable[bytes | memoryview]) -> None:
    """Write a file, leaving any earlier one as it was if that fails."""

    def write(target: Path) -> None:
        with target.open("wb") as stream:
            stream.writelines(parts)

    if path.exists() and not path.is_file():  # a pipe or a terminal has nothing to lose
        write(path)
        return
    file = path.resolve()
    with tempfile.TemporaryDirectory(prefix=_work_prefix(file), dir=file.parent) as work:
        new = Path(work) / file.name
        write(new)
        _flush(Path(work))
        if file.exists():
            _copy_access(file, new)
        new.replace(file)


def _work_prefix(folder: Path) -> str:
    return f".{folder.name}.writing-"


def _flush(folder: Path) -> None:
    for file in folder.rglob("*"):
        if file.is_file():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())


def _inherit_access(new: Path, old: Path) -> None:
    """Nobody may read the new folder, or a file in it, who could not read the old."""
    if not old.is_dir():
        return
    mode = old.stat().st_mode
    shut_out = sum(who for who in (stat.S_IRWXG, stat.S_IRWXO) if not mode & who)
    for file in new.iterdir():
        if (old / file.name).is_file():
            _copy_access(old / file.name, file)
        else:
            _set_access(file, file.stat().st_mode & ~shut_out, old.stat().st_gid)
    _copy_access(old, new, stat.S_IRWXU)  # without these, a folder cannot be moved or filled


def _copy_access(old: Path, new: Path, extra: int = 0) -> None:
    _set_access(new, old.stat().st_mode | extra, old.stat().st_gid)


def _set_access(path: Path, mode: int, group: int) -> None:
    if path.stat().st_gid != group:
        try:
            os.chown(path, -1, group)
        except OSError:  # the rights were meant for that group, not for this user's
            mode &= ~stat.S_IRWXG
    with suppress(PermissionError):  # some file systems have no modes
        path.chmod(stat.S_IMODE(mode))


def _put_in_place(work: Path, folder: Path, path: str | Path, force: bool) -> None:
    try:
        check_output(path, force)
        if folder.exists():
            folder.rename(work / _OLD)
        (work / _NEW).rename(folder)
    except (OSError, InputError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        message = f"Could not replace {path}: {cause}. The new result is in {_rescue(work, folder)}"
        with suppress(OSError):
            _settle(work, folder)
        if (work / _OLD).exists():
            message += f", and the earlier one in {work / _OLD}"
        raise NodesureError(f"{message}. Close whatever uses {path}, then move it.") from error


def _rescue(work: Path, folder: Path) -> Path:
    """Where the finished result now lies, safe from clearing up."""
    beside = folder.with_name(f"{folder.name}.new-{work.name.rpartition('-')[2]}")
    try:
        (work / _NEW).rename(beside)
    except OSError:
        (work / _KEEP).touch()
        return work / _NEW
    return beside


def _settle(work: Path, folder: Path) -> None:
    """Finish or undo a replacement, from whatever point it had reached."""
    old = work / _OLD
    if old.exists() and not folder.exists():
        old.rename(folder)
    elif old.exists():
        for entry in old.iterdir():
            if entry.name not in RESULT_FILES and not (folder / entry.name).exists():
                entry.rename(folder / entry.name)
    if not ((work / _KEEP).exists() and (work / _NEW).exists()):
        shutil.rmtree(work, ignore_errors=True)


def _recover(folder: Path) -> None:
    """Clear up after runs that were killed while they wrote this folder."""
    prefix = _work_prefix(folder)
    with suppress(OSError):
        for work in folder.parent.iterdir():
            owner, dash, _ = work.name.removeprefix(prefix).partition("-")
            is_work = work.name.startswith(prefix) and dash and owner.isdecimal()
            if is_work and not psutil.pid_exists(int(owner)):
                _settle(work, folder)
