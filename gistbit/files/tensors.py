"""Nested dataclasses as safetensors: a tensor for each field, named by its path, such as `encoder.table`.

Integers are scalar tensors. A string is its UTF-8 bytes, and a list of strings has a newline after each.
"""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load, save

from gistbit.errors import ModelError


class Stored(Protocol):
    FORMAT: ClassVar[int]
    """Renaming or adding a field of any of its parts needs a new one, and a migration."""


T = TypeVar("T", bound=Stored)


def dumps(value: Stored, note: str = "") -> bytes:
    return save({"version": np.array(value.FORMAT), **dict(_flatten(value, ""))}, {"note": note})


def loads(kind: type[T], data: bytes) -> T:
    tensors = load(data)
    if (version := int(tensors["version"])) != kind.FORMAT:
        remedy = "upgrade gistbit" if version > kind.FORMAT else "index again with --replace"
        raise ModelError(f"The model has format {version} and this gistbit reads {kind.FORMAT}: {remedy}.")
    value: T = _assemble(kind, "", tensors)
    return value


def _flatten(value: Any, path: str) -> Iterator[tuple[str, NDArray[Any]]]:
    if is_dataclass(value):
        for field in fields(value):
            yield from _flatten(getattr(value, field.name), f"{path}.{field.name}".lstrip("."))
    elif isinstance(value, list):
        yield from _flatten("\n".join([*value, ""]), path)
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
        return _assemble(str, path, tensors).split("\n")[:-1]
    if kind is str:
        return tensors[path].tobytes().decode()
    return int(tensors[path]) if kind is int else tensors[path]
