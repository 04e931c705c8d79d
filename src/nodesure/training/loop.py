"""The one training loop."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from nodesure.errors import TrainingError
from nodesure.progress import SILENT, Progress
from nodesure.training.adam import Adam
from nodesure.training.checkpoint import Checkpoint


@dataclass(frozen=True)
class Schedule:
    steps: int
    learning_rate: float
    weight_decay: float = 0.0
    decay: float = 1.0  # multiplies the learning rate every `decay_every` steps
    decay_every: int = 1
    warm_up: int = 1  # steps over which the learning rate rises to its full value

    def rate_at(self, step: int) -> float:
        warmth = min(1.0, (step + 1) / self.warm_up)
        return warmth * self.learning_rate * self.decay ** (step // self.decay_every)


def train(
    model: nn.Module,
    loss_at: Callable[[int], Tensor | Iterable[Tensor]],
    schedule: Schedule,
    *,
    penalty: Callable[[], Tensor] | None = None,
    keep_best: bool = False,
    checkpoint: Checkpoint | None = None,
    progress: Progress = SILENT,
    stage: str = "Training",
) -> list[float]:
    """Minimise `loss_at(step) + penalty()` with Adam. Returns each step's loss, without penalty.

    `loss_at` may yield the loss in parts; each is differentiated and freed before the next.
    With `keep_best`, the model ends with the parameters that gave the least loss.
    """
    parameters = list(model.parameters())
    optimiser = Adam(parameters, schedule.weight_decay)
    best = [parameter.detach().clone() for parameter in parameters] if keep_best else []
    losses = torch.full((schedule.steps,), math.inf, dtype=torch.float64)
    state = [losses, *parameters, *best, *optimiser.state()]
    if checkpoint:
        checkpoint.restore(state)
    model.zero_grad()
    # Once it has freed a block this large, glibc reuses a step's memory for the next step.
    # Otherwise it returns the pages each time, and faulting them in again is slow.
    np.empty(31 * 2**20, dtype=np.uint8)

    remaining = range(int(losses.isfinite().sum()), schedule.steps)
    for step in progress.track(stage, remaining, len(remaining)):
        with torch.enable_grad():
            loss = _differentiate(loss_at(step))
            total = loss + (_differentiate(penalty()) if penalty else 0)
        if not math.isfinite(total):
            raise _diverged(stage, step)
        if keep_best and loss < losses.min():
            _copy(parameters, best)
        losses[step] = loss
        optimiser.step(schedule.rate_at(step))
        if checkpoint:
            checkpoint.save_if_due(state)

    if keep_best:
        _copy(best, parameters)
    if not all(parameter.isfinite().all() for parameter in parameters):
        raise _diverged(stage, schedule.steps - 1)
    return losses.tolist()


def _differentiate(loss: Tensor | Iterable[Tensor]) -> float:
    total = torch.zeros(())
    for part in [loss] if isinstance(loss, Tensor) else loss:
        part.backward()
        total = total + part.detach()
    return float(total)


@torch.no_grad()
def _copy(sources: Iterable[Tensor], targets: Iterable[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)


def _diverged(stage: str, step: int) -> TrainingError:
    return TrainingError(
        f"{stage} diverged at step {step + 1}: the loss or a weight is not finite. "
        "Look for extreme feature values or edge weights, or try another seed."
    )
