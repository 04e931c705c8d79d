"""A reproduction as a list of runs, each saved when it ends, so that the whole can resume."""

import json
import time
import zipfile
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from nodesure.errors import InputError
from nodesure.progress import Progress

Results = dict[str, Any]  # numbers and arrays by name


@dataclass(frozen=True)
class Request:
    """What to run. An empty or absent field means everything, as published."""

    datasets: tuple[str, ...] = ()
    methods: tuple[str, ...] = ()
    parts: tuple[str, ...] = ()
    runs: int | None = None
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the papers' own models
    device: str = "auto"


@dataclass(frozen=True)
class Run:
    part: str  # the table or figure that it belongs to
    dataset: str
    method: str
    seed: int
    compute: Callable[[Progress, Path], Results]  # takes the path for its checkpoint
    expected_seconds: float  # on one core
    variant: str = ""  # the value that its part varies
    settings: Mapping[str, Any] = field(default_factory=dict)
    changes: Mapping[str, Any] = field(default_factory=dict)  # to show beside its figures

    @property
    def name(self) -> str:
        words = (self.part, self.dataset, self.method, self.variant, str(self.seed))
        return "_".join(word for word in words if word)

    @property
    def description(self) -> dict[str, Any]:
        names = ("part", "dataset", "method", "variant", "seed", "settings", "changes")
        return {name: getattr(self, name) for name in names}


def chosen(wanted: Sequence[str], offered: Sequence[str], kind: str) -> list[str]:
    """The `offered` names that are wanted, or all of them if none is."""
    if unknown := [name for name in wanted if name not in offered]:
        raise InputError(f"There is no {kind} '{unknown[0]}' here. Use {', '.join(offered)}.")
    return [name for name in offered if not wanted or name in wanted]


def unfinished(runs: Sequence[Run], out: Path) -> list[Run]:
    """The runs not yet saved in `out`, seed by seed, so that a partial table has every row."""
    remaining = []
    for run in sorted(runs, key=lambda run: run.seed):
        path = _path(run, out)
        if not path.exists():
            remaining.append(run)
        elif _read(path)["settings"] != run.settings:
            raise InputError(f"{path} was run with other settings. Delete it or change --out.")
    return remaining


def execute(runs: Sequence[Run], out: Path, progress: Progress) -> None:
    for number, run in enumerate(runs, start=1):
        progress.notice(f"Run {number} of {len(runs)}: {run.name}")
        path = _path(run, out)
        description = json.dumps(run.description)
        checkpoint = path.with_suffix(f".{zlib.crc32(description.encode()):08x}.checkpoint")
        started = time.process_time()
        results = run.compute(progress, checkpoint)
        seconds = time.process_time() - started
        partial = path.with_suffix(".writing")
        with partial.open("wb") as file:
            np.savez_compressed(file, description=description, cpu_seconds=seconds, **results)
        partial.replace(path)
        checkpoint.unlink(missing_ok=True)


def saved_runs(out: Path) -> list[Results]:
    """The description and results of every run in `out`, whichever command made it."""
    runs = [_read(path) for path in sorted((out / "runs").glob("*.npz"))]
    return sorted(runs, key=lambda run: run["seed"])


def _path(run: Run, out: Path) -> Path:
    return out / "runs" / f"{run.name}.npz"


def _read(path: Path) -> Results:
    try:
        with np.load(path) as arrays:
            results = {name: array[()] for name, array in arrays.items()}
        return dict(json.loads(results.pop("description")), **results)
    except (EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a saved run. Delete it to run it again.") from error
