"""Results do not depend on the caller's PyTorch settings, and leave them as they were."""

import re
from contextlib import contextmanager, nullcontext
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import torch

import nodesure
from tests.graphs import planted_graph

GRAPH, GROUPS = planted_graph(90, inside=0.95)
LABELS = {str(row): str(GROUPS[row]) for row in range(30)}


@contextmanager
def float64():
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(torch.float32)


SETTINGS = {
    "float64": float64,
    "inference": torch.inference_mode,
    "autocast": lambda: torch.autocast("cpu", torch.bfloat16),
    "device": lambda: torch.device("meta"),
}


def state():
    made = torch.empty(0)
    modes = torch.is_inference_mode_enabled(), torch.is_grad_enabled()
    return made.dtype, made.device, *modes, torch.is_autocast_enabled("cpu")


def every_job(method, setting=nullcontext):
    with setting():
        before = state()
        fitted = nodesure.fit(GRAPH, clusters=3, method=method, epochs=3, progress=None)
        classified = fitted.classify(LABELS)
        results = [classified.apply(GRAPH, progress=None)]
        if method == "auto":
            results.append(nodesure.audit(GRAPH, LABELS, progress=None))
        found = [each.nodes for each in results] + [classified.suggest(5)]
        assert state() == before
    return fitted.embeddings, found


expected = cache(every_job)


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("method", ["auto", "vgcl", "vgecle"])
def test_the_callers_settings_change_nothing(method, setting):
    embeddings, tables = every_job(method, SETTINGS[setting])
    np.testing.assert_array_equal(embeddings, expected(method)[0])
    assert all(own.equals(other) for own, other in zip(tables, expected(method)[1], strict=True))


def test_settings_come_back_after_an_error():
    with float64(), torch.inference_mode():
        before = state()
        with pytest.raises(nodesure.InputError):
            nodesure.fit(GRAPH, clusters=91)
        assert state() == before


def test_products_never_read_uninitialised_memory(monkeypatch):
    """As in releases without MKL, which multiply by a beta of 0 rather than skip it."""
    addmm, new_empty = torch.addmm, torch.Tensor.new_empty

    def literal(into, first, second, *, beta=1, alpha=1, out=None):
        assert into.isfinite().all()
        return addmm(into, first, second, beta=beta, alpha=alpha, out=out)

    def soiled(self, *shape, **options):
        made = new_empty(self, *shape, **options)
        return made.fill_(torch.nan) if made.is_floating_point() else made

    monkeypatch.setattr(torch, "addmm", literal)
    monkeypatch.setattr(torch.Tensor, "new_empty", soiled)
    for method in ("auto", "vgcl", "vgecle"):
        nodesure.fit(GRAPH, clusters=3, method=method, epochs=1)


def test_nothing_private_to_pytorch_is_used():
    private = re.compile(r"""torch(\.\w+)*(\.|, ["']| import )_[a-zA-Z]""")
    sources = Path(nodesure.__file__).parent.rglob("*.py")
    assert not [file.name for file in sources if private.search(file.read_text("utf-8"))]
