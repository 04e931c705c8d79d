"""Saving and restoring the tensors of an unfinished run."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from nodesure.errors import InputError


@dataclass
class Checkpoint:
    """A file from which a run resumes. Its path must be unique to the data and the settings."""

    path: Path
    generator: torch.Generator  # the one that the steps draw from
    every_seconds: float = 30.0

    def __post_init__(self) -> None:
        self._saved_at = time.monotonic()

    def save_if_due(self, tensors: Sequence[Tensor]) -> None:
        if time.monotonic() - self._saved_at < self.every_seconds:
            return
        named = {str(index): tensor.detach().contiguous() for index, tensor in enumerate(tensors)}
        self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        unfinished = self.path.with_name(f"{self.path.name}.writing")
        save_file({**named, "generator": self.generator.get_state()}, unfinished)
        unfinished.replace(self.path)
        self._saved_at = time.monotonic()

    @torch.no_grad()
    def restore(self, tensors: Sequence[Tensor]) -> None:
        """Overwrite `tensors` and the generator with their saved values, if any were saved."""
        if not self.path.exists():
            return
        try:
            saved = load_file(self.path)
            self.generator.set_state(saved.pop("generator"))
            values = [saved[str(index)] for index in range(len(saved))]
            if [value.shape for value in values] != [tensor.shape for tensor in tensors]:
                raise ValueError("other shapes")
        except (SafetensorError, KeyError, RuntimeError, ValueError) as error:
            raise InputError(
                f"{self.path} is damaged or belongs to another run. Delete it to start again."
            ) from error
        for tensor, value in zip(tensors, values, strict=True):
            tensor.copy_(value)
