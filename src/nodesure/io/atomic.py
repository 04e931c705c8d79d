"""A result folder that appears whole or not at all."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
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
        "memberships.npz",
        "model.safetensors",
        "nodes.csv",
        "nodes.parquet",
        "report.html",
        "spread.npy",
        "summary.json",
    }
)


def is_result(path: Path) -> bool:
    try:
        versions = json.loads((path / "summary.json").read_bytes())["versions"]
        is_ours = "nodesure" in versions
    except (OSError, ValueError, LookupError, TypeError):
        return False
    return is_ours and any(
        (path / name).is_file() for name in ("model.safetensors", "nodes.parquet")
    )


def check_output(path: str | Path, force: bool = False) -> None:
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


@contextmanager
def atomic_folder(path: str | Path, force: bool = False) -> Iterator[Path]:
    """Yield an empty folder to write into, which becomes `path` if the block succeeds."""
    check_output(path, force)
    folder = Path(path).expanduser().resolve()
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        prefix = f"{_work_prefix(folder)}{os.getpid()}-"
        work = Path(tempfile.mkdtemp(prefix=prefix, dir=folder.parent))
        try:
            (work / "new").mkdir()
            yield work / "new"
            _flush(work / "new")
            check_output(path, force)
            if folder.exists():
                folder.rename(work / "old")
            (work / "new").rename(folder)
        finally:
            _settle(work, folder)
    except OSError as error:
        raise NodesureError(f"Could not write {path}: {error.strerror or error}.") from error


def _work_prefix(folder: Path) -> str:
    return f".{folder.name}.writing-"


def _flush(folder: Path) -> None:
    for file in folder.rglob("*"):
        if file.is_file():
            with file.open("r+b") as handle:
                os.fsync(handle.fileno())


def _settle(work: Path, folder: Path) -> None:
    """Finish or undo a replacement, from whatever point it had reached."""
    old = work / "old"
    if old.exists() and not folder.exists():
        old.rename(folder)
    elif old.exists():
        for entry in old.iterdir():
            if entry.name not in RESULT_FILES and not (folder / entry.name).exists():
                entry.rename(folder / entry.name)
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
