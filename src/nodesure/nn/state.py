"""A module's parameters as plain arrays, and back."""

from collections.abc import Mapping

import numpy as np
import numpy.typing as npt
import torch
from torch import nn

from nodesure.errors import InputError

Arrays = dict[str, npt.NDArray[np.float32]]


def to_arrays(module: nn.Module) -> Arrays:
    return {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}


def load_arrays(module: nn.Module, arrays: Mapping[str, npt.NDArray[np.float32]]) -> None:
    try:
        module.load_state_dict({name: torch.tensor(value) for name, value in arrays.items()})
    except RuntimeError as error:
        raise InputError(f"The saved weights do not fit the model; fit again. {error}") from error
