"""One job's surroundings: its random numbers, its clock and its checkpoints."""

import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import torch

from nodesure.errors import InputError
from nodesure.maths.propagation import CPU
from nodesure.progress import SILENT, Progress
from nodesure.runtime.device import resolve_device
from nodesure.runtime.heap import release_memory
from nodesure.runtime.ranks import Ranks
from nodesure.storage.model_file import load_model, save_model

State = TypeVar("State")

WORTH_SAVING = 5.0  # seconds: a stage that is quicker than this is simply run again


@dataclass(frozen=True)
class Run:
    seed: int = 0
    device: torch.device = CPU
    progress: Progress = SILENT
    checkpoints: Path | None = None  # a folder that belongs to this graph and these settings
    ranks: Ranks = field(default_factory=Ranks)
    seconds: dict[str, float] = field(default_factory=dict)
    may_fall_back: bool = False  # to the processor, if the device fails
    scratch: Path | None = None  # of the first of several ranks: a folder for what they all write

    @classmethod
    def on(cls, device: str, seed: int, progress: Progress | None) -> Self:
        """A lone process's, on the device of this name."""
        progress = SILENT if progress is None else progress
        return cls(seed, resolve_device(device, progress), progress, may_fall_back=device == "auto")

    def generator(self, stage: str) -> torch.Generator:
        """Each stage has numbers of its own, so that skipping a finished one changes nothing."""
        return torch.Generator().manual_seed(int(self._entropy(stage).generate_state(1)[0]))

    def random(self, stage: str) -> np.random.Generator:
        return np.random.default_rng(self._entropy(stage))

    def _entropy(self, stage: str) -> np.random.SeedSequence:
        return np.random.SeedSequence([self.seed, zlib.crc32(stage.encode())])

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        self.progress.advance(stage, 0, 1)
        release_memory()
        yield
        self.progress.advance(stage, 1, 1)
        self.seconds[stage] = self.seconds.get(stage, 0) + time.perf_counter() - started

    def checkpoint(self, name: str) -> Path | None:
        if self.checkpoints is None or self.ranks.rank:
            return None
        return self.checkpoints / f"{name.lower().replace(' ', '-')}.safetensors"

    def fitted(
        self, stage: str, kind: type[State], fit: Callable[[torch.Generator], State]
    ) -> State:
        """A stage's state: from its checkpoint if there is one, else fitted and kept."""
        path = self.checkpoint(stage)
        with self.timed(stage):
            saved = self.ranks.from_first(self._saved(path, kind))
            if saved is not None:
                self.progress.notice(f"{stage}: taken from the checkpoint.")
                return saved
            started = time.perf_counter()
            state = self.ranks.from_first(fit(self.generator(stage)))
            if path and time.perf_counter() - started > WORTH_SAVING:
                path.parent.mkdir(0o700, parents=True, exist_ok=True)
                save_model(path, state)
            return state

    @staticmethod
    def _saved(path: Path | None, kind: type[State]) -> State | None:
        try:
            return load_model(path, kind) if path else None
        except InputError:  # absent, or cut short by the interruption
            return None
