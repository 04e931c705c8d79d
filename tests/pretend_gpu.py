"""A CUDA device that computes on the processor, and refuses what a real one refuses.

It shows that tensors meet on one device and come back from it. It says nothing of CUDA's
kernels, and does not see into backward passes.
"""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map

CUDA, CPU = torch.device("cuda", 0), torch.device("cpu")
MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "expand_as"}


class Generator(torch.Generator):
    def __new__(cls, device="cpu"):
        return super().__new__(cls)

    def __init__(self, device="cpu"):
        self.place = CUDA if is_cuda(device) else CPU

    @property
    def device(self):
        return self.place


def is_cuda(value):
    return isinstance(value, torch.device | str) and str(value).startswith("cuda")


def storage_of(tensor):
    return (tensor if tensor.layout == torch.strided else tensor.values()).untyped_storage()


def device_of(tensor):
    return getattr(storage_of(tensor), "pretended", CPU)


def placed(result, device):
    for tensor in tensors_in(result):
        storage_of(tensor).pretended = device
    return result


def tensors_in(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, Tensor)]


class PretendGPU(TorchFunctionMode):
    calls = 0  # that ran on the device

    def __init__(self, fault=None, after=0):
        """`fault` is raised by every call on the device but the first `after`."""
        super().__init__()
        self.fault, self.after = fault, after

    def __torch_function__(self, function, types, arguments=(), keywords=None):
        name, keywords = function.__name__, keywords or {}
        if name == "__get__":
            name = function.__self__.__name__
        if name == "device" and tensors_in(arguments):
            return device_of(arguments[0])
        if name in ("device", "_parse_to"):
            return function(*arguments, **keywords)
        device = self._checked_device(name, arguments, keywords)
        self.calls += device == CUDA
        if self.fault and device == CUDA and self.calls > self.after:
            raise self.fault
        assert device == CPU or "eig" not in name, "small eigenproblems belong on the processor"
        if name in ("to", "cpu", "tensor") and tensors_in(arguments[:1]):
            source = arguments[0]
            arguments = (source if device_of(source) == device else source.clone(), *arguments[1:])
        arguments, keywords = tree_map(lambda x: CPU if is_cuda(x) else x, (arguments, keywords))
        return placed(function(*arguments, **keywords), device)

    def _checked_device(self, name, arguments, keywords):
        """Where the call's result lies."""
        leaves, tensors = tree_leaves((arguments, keywords)), tensors_in((arguments, keywords))
        if name == "__getitem__" or name == "__setitem__":
            own, index = device_of(arguments[0]), tensors_in(arguments[1])
            assert own == CUDA or CUDA not in map(device_of, index), "CUDA indices on the CPU"
            values = [each for each in tensors_in(arguments[2:]) if each.ndim]
            assert not (index and values) or device_of(values[0]) == own, "values from elsewhere"
            return own
        if name == "cpu" or name in MAY_MIX:
            return CPU if name == "cpu" else device_of(arguments[0])
        asked = [leaf for leaf in leaves if isinstance(leaf, torch.device) or is_cuda(leaf)]
        if asked or name == "to":
            device = (CUDA if is_cuda(asked[0]) else CPU) if asked else device_of(tensors[-1])
        else:
            device = CUDA if CUDA in map(device_of, tensors) else CPU
            stray = [each for each in tensors if each.ndim and device_of(each) != device]
            assert not stray, f"{name} mixes devices"
        if name in ("numpy", "__array__"):
            assert device == CPU or keywords.get("force"), "NumPy cannot read a CUDA tensor"
        if generator := keywords.get("generator"):
            assert generator.device == device, f"{name} has a generator from elsewhere"
        return device
