"""Adam in torch's functional form. Its class would import the compiler, which takes a second."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    def __init__(self, parameters: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        self._parameters = list(parameters)
        self._weight_decay = weight_decay
        self._means = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._squares = [torch.zeros_like(parameter) for parameter in self._parameters]
        self._counts = [torch.zeros((), device=parameter.device) for parameter in self._parameters]

    def state(self) -> list[Tensor]:
        """The live tensors: writing to them restores an earlier state."""
        return [*self._means, *self._squares, *self._counts]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Update each parameter that has a gradient, and drop the gradient."""
        states = zip(self._parameters, self._means, self._squares, self._counts, strict=True)
        for parameter, mean, square, count in states:
            if parameter.grad is None:
                continue
            adam(
                [parameter],
                [parameter.grad],
                [mean],
                [square],
                [],
                [count],
                fused=True,
                lr=learning_rate,
                beta1=0.9,
                beta2=0.999,
                weight_decay=self._weight_decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )
            parameter.grad = None
