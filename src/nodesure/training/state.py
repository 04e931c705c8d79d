"""A module's parameters as plain arrays, and back."""

from collections.abc import Mapping

import torch
from torch import nn

from nodesure.arrays import Floats
from nodesure.errors import InputError

Arrays = dict[str, Floats]


def to_arrays(module: nn.Module) -> Arrays:
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Mapping[str, Floats]) -> None:
    try:
        module.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
    except RuntimeError as error:
        raise InputError(f"The saved weights do not fit the model; fit again. {error}") from error
