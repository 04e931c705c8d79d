import enum
from dataclasses import dataclass
from typing import Literal

import numpy as np
import numpy.typing as npt
import pytest
import safetensors.numpy
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from nodesure.errors import InputError
from nodesure.storage import migrations, model_file
from nodesure.storage.migrations.saved import Saved
from nodesure.storage.model_file import load_model, save_model


class Mode(enum.Enum):
    FAST = "fast"


@dataclass(frozen=True)
class Linear:
    weights: npt.NDArray[np.float32]


@dataclass(frozen=True)
class Lookup:
    ids: npt.NDArray[np.object_]
    links: sp.csr_array | None = None


@dataclass(frozen=True)
class Model:
    parts: tuple[Linear | Lookup, ...]
    settings: dict[str, int | float | str | bool | None]
    shape: tuple[int, str] = (1, "a")
    method: Literal["auto", "vgcl"] = "auto"
    mode: Mode = Mode.FAST


SMALL = Model((Linear(np.ones(3, dtype=np.float32)),), {"seed": 1})


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(
    weights=arrays(st.sampled_from(["f4", "f8", "i8", "?"]), array_shapes(min_dims=0, min_side=0)),
    ids=st.lists(st.none() | st.text()),
    values=st.dictionaries(
        st.text(),
        st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    ),
)
def test_round_trip(weights, ids, values, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    links = sp.csr_array([[0, 2.5], [1, 0]])
    save_model(path, Model((Linear(weights.T), Lookup(np.array(ids, dtype=object), links)), values))
    model = load_model(path, Model)
    linear, lookup = model.parts
    np.testing.assert_array_equal(linear.weights, weights.T, strict=True)
    assert lookup.ids.tolist() == ids
    assert lookup.links.toarray().tolist() == [[0, 2.5], [1, 0]]
    assert repr(model.settings) == repr(values)
    assert (model.shape, model.method, model.mode) == ((1, "a"), "auto", Mode.FAST)


def test_any_changed_or_missing_byte_is_refused(tmp_path):
    path = tmp_path / "model"
    save_model(path, SMALL)
    data = path.read_bytes()
    for at in range(0, len(data), 7):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"damaged|newer"):
                load_model(path, Model)


@pytest.mark.parametrize(
    "state", [Linear(np.ones(1)), Model((), {}, method="other"), Model((), {}, shape=("a", 1))]
)
def test_mistyped_state_is_refused(state, tmp_path):
    save_model(tmp_path / "model", state)
    with pytest.raises(InputError, match="expected type"):
        load_model(tmp_path / "model", Model)


def test_newer_and_foreign_files_are_refused(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        save_model(tmp_path / "newer", SMALL)
    safetensors.numpy.save_file({"w": np.ones(1)}, tmp_path / "foreign")
    for name, message in {"newer": "Upgrade", "foreign": "did not write", "no": "no such"}.items():
        with pytest.raises(InputError, match=message):
            load_model(tmp_path / name, Model)


def test_an_earlier_version_passes_through_each_later_step(tmp_path, monkeypatch):
    def doubled(saved):
        return Saved("Linear", {"weights": 2 * saved.fields["weights"]})

    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 1)
        save_model(tmp_path / "old", SMALL)
    monkeypatch.setattr(migrations, "FORMAT_VERSION", 3)
    monkeypatch.setattr(migrations, "STEPS", dict.fromkeys(range(3), ({"Linear": doubled},)))
    assert load_model(tmp_path / "old", Model).parts[0].weights.tolist() == [4, 4, 4]
