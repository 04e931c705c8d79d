"""Fitted state in a safetensors file: arrays as tensors, all else as JSON, and no pickle.

Loading follows the annotations of the class that the caller asks for. The file cannot name
anything else to import or to call.
"""

import hashlib
import json
import types
import typing
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np
import safetensors
import safetensors.numpy
import scipy.sparse as sp

from nodesure.errors import InputError
from nodesure.reading.formats.text_arrays import pack_text, unpack_text
from nodesure.storage.migrations import FORMAT_VERSION, migrated
from nodesure.storage.migrations.saved import Saved

State = TypeVar("State")
Tensors = dict[str, np.ndarray]
_CSR_PARTS = ("data", "indices", "indptr")


def save_model(path: str | Path, state: object) -> None:
    """Write nested frozen dataclasses of arrays, CSR matrices, scalars, tuples and dicts."""
    tensors: Tensors = {}
    structure = json.dumps(_flatten(state, "model", tensors))
    tensors["structure"] = np.frombuffer(structure.encode(), dtype=np.uint8)
    # One key only: safetensors writes several in an order that changes from run to run.
    stamp = json.dumps({"format_version": FORMAT_VERSION, "sha256": _checksum(tensors)})
    Path(path).write_bytes(safetensors.numpy.save(tensors, metadata={"nodesure": stamp}))


def load_model(path: str | Path, cls: type[State]) -> State:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. Give the folder that `nodesure fit` wrote.")
    try:
        tensors, version = _verified_tensors(path)
        saved = _unflatten(json.loads(tensors["structure"].tobytes()), "model", tensors)
        state: State = _rebuild(migrated(saved, version), cls, "model")
    except InputError:
        raise
    except (
        safetensors.SafetensorError,
        OSError,
        ValueError,
        TypeError,
        LookupError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{path} is damaged, or is not a model of this kind ({error}). "
            "Restore it from a copy, or fit again."
        ) from error
    return state


def _verified_tensors(path: str | Path) -> tuple[Tensors, int]:
    with safetensors.safe_open(path, framework="numpy") as file:
        metadata = file.metadata() or {}
        if "nodesure" not in metadata:
            raise ValueError("nodesure did not write it")
        stamp = json.loads(metadata["nodesure"])
        if stamp["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has format version {stamp['format_version']}, newer than this nodesure "
                f"reads ({FORMAT_VERSION}). Upgrade nodesure."
            )
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    if _checksum(tensors) != stamp["sha256"]:
        raise ValueError("its checksum does not match")
    return tensors, stamp["format_version"]


def _checksum(tensors: Tensors) -> str:
    digest = hashlib.sha256()
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode())
        digest.update(tensor.reshape(-1).view(np.uint8).data)
    return digest.hexdigest()


def _flatten(value: Any, place: str, tensors: Tensors) -> Any:
    """The JSON form of `value`. Its arrays go into `tensors`, named by their place."""
    if is_dataclass(value):
        members = {
            member.name: _flatten(getattr(value, member.name), f"{place}.{member.name}", tensors)
            for member in fields(value)
            if member.init
        }
        return {"class": type(value).__name__, "fields": members}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.ndarray) and value.dtype.kind in "OUT":
        tensors |= pack_text(place, value.ravel())
        return {"array": "text", "shape": value.shape}
    if isinstance(value, np.ndarray):
        tensors[place] = np.asarray(value, order="C")
        return {"array": "numbers"}
    if sp.issparse(value):
        for part in _CSR_PARTS:
            tensors[f"{place}.{part}"] = np.ascontiguousarray(getattr(value.tocsr(), part))
        return {"array": "csr", "shape": [int(size) for size in value.shape]}
    if isinstance(value, tuple | list):
        return [_flatten(item, f"{place}.{at}", tensors) for at, item in enumerate(value)]
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        return {"keys": list(value), "values": _flatten(list(value.values()), place, tensors)}
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    raise TypeError(f"{place}: a {type(value).__name__} cannot be saved in a model")


def _unflatten(node: Any, place: str, tensors: Tensors) -> Any:
    """What `_flatten` was given, with `Saved` for each dataclass and lists for tuples."""
    if isinstance(node, list):
        return [_unflatten(item, f"{place}.{at}", tensors) for at, item in enumerate(node)]
    if not isinstance(node, dict):
        return node
    if "array" in node:
        return _array(node, place, tensors)
    if "keys" in node:
        return dict(zip(node["keys"], _unflatten(node["values"], place, tensors), strict=True))
    members = node["fields"].items()
    return Saved(
        node["class"],
        {name: _unflatten(each, f"{place}.{name}", tensors) for name, each in members},
    )


def _rebuild(node: Any, hint: Any, place: str) -> Any:
    hint = _option_for(node, hint, place)
    kind, arguments = get_origin(hint) or hint, get_args(hint)
    if isinstance(node, list):
        hints = arguments if kind is tuple and ... not in arguments else ()
        hints = hints or (arguments[:1] or (Any,)) * len(node)
        items = [
            _rebuild(item, item_hint, f"{place}.{at}")
            for at, (item, item_hint) in enumerate(zip(node, hints, strict=True))
        ]
        return items if kind is list else tuple(items)
    if isinstance(node, dict):
        of_values = arguments[1] if arguments else Any
        return {key: _rebuild(item, of_values, f"{place}.{key}") for key, item in node.items()}
    if isinstance(node, Saved):
        members = typing.get_type_hints(kind)
        return kind(
            **{
                name: _rebuild(member, members[name], f"{place}.{name}")
                for name, member in node.fields.items()
            }
        )
    return kind(node) if isinstance(kind, type) and issubclass(kind, Enum) else node


def _option_for(node: Any, hint: Any, place: str) -> Any:
    """The member of a union (or the one type) that `node` was saved from."""
    for option in _options(hint):
        if _fits(node, option):
            return option
    raise TypeError(f"{place} does not hold the expected type")


def _options(hint: Any) -> list[Any]:
    origin = get_origin(hint)
    if origin in (typing.Union, types.UnionType):
        return [option for member in get_args(hint) for option in _options(member)]
    if hasattr(origin or hint, "__value__"):  # an alias made by a `type` statement
        return _options((origin or hint).__value__)
    return [hint]


def _fits(node: Any, hint: Any) -> bool:
    kind = get_origin(hint) or hint
    if isinstance(node, Saved):
        return is_dataclass(kind) and getattr(kind, "__name__", None) == node.kind
    if kind in (Any, object):
        return True
    if kind is Literal:
        return node in get_args(hint)
    if isinstance(node, list):
        return kind in (tuple, list)
    if isinstance(kind, type) and issubclass(kind, Enum):
        return any(node == member.value for member in kind)
    return type(node) is kind or (kind is float and type(node) is int)


def _array(node: dict[str, Any], place: str, tensors: Tensors) -> Any:
    if node["array"] == "text":
        return unpack_text(place, tensors).reshape(node["shape"])
    if node["array"] == "numbers":
        return tensors[place]
    parts = tuple(tensors[f"{place}.{part}"] for part in _CSR_PARTS)
    matrix = sp.csr_array(parts, shape=tuple(node["shape"]))
    matrix.check_format(full_check=True)
    return matrix
