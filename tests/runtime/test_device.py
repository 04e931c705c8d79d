import pytest
import torch

from nodesure.errors import InputError
from nodesure.runtime.device import resolve_device
from tests.pretend_gpu import PretendGPU


def test_auto_takes_cuda_only_where_present(monkeypatch):
    for present, expected in [(True, "cuda"), (False, "cpu")]:
        monkeypatch.setattr(torch.cuda, "is_available", lambda present=present: present)
        with PretendGPU():
            assert resolve_device("auto").type == expected


def test_the_cpu_is_always_there():
    assert resolve_device("cpu") == torch.device("cpu")


@pytest.mark.parametrize("name", ["cuda:99", "cuda:01", "mps", "meta", "abacus", ""])
def test_an_absent_device_is_bad_input(name):
    with pytest.raises(InputError, match="Use auto"):
        resolve_device(name)
