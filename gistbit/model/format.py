"""A model as safetensors: a tensor for each field, named by its path, such as `encoder.table`.

Integers are scalar tensors; strings, and lists of them joined by newlines, are UTF-8 bytes. Renaming or
adding a field of any part of the model changes the format, and needs a new VERSION and a migration.
"""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from gistbit.errors import ModelError
from gistbit.model.model import Model

VERSION = 1


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def dumps(model: Model, fitted_on: Sequence[str] = ()) -> bytes:
    """The text fields are part of the fingerprint, so that a client notices when one is renamed."""
    return save({"version": np.array(VERSION), **dict(_flatten(model, ""))}, {"fields": "\n".join(fitted_on)})


def loads(data: bytes) -> Model:
    tensors = load(data)
    if (version := int(tensors["version"])) > VERSION:
        raise ModelError(
            f"The model has format {version} and this gistbit reads up to {VERSION}: upgrade gistbit."
        )
    model: Model = _assemble(Model, "", tensors)
    return model


def _flatten(value: Any, path: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{path}.{field.name}".lstrip("."))
    elif isinstance(value, list):
        yield from _flatten("\n".join(value), path)
    elif isinstance(value, str):
        yield path, np.frombuffer(value.encode(), np.uint8)
    else:
        yield path, np.asarray(value, order="C")


def _assemble(kind: Any, path: str, tensors: dict[str, NDArray[Any]]) -> Any:
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(
            *(_assemble(field.type, f"{path}.{field.name}".lstrip("."), tensors) for field in fields(kind))
        )
    if kind == list[str]:
        return _assemble(str, path, tensors).split("\n")
    if kind is str:
        return tensors[path].tobytes().decode()
    return int(tensors[path]) if kind is int else tensors[path]
