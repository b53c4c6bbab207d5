"""Binary codes: a row of bytes for each text, most significant bit first."""

import base64
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[np.uint8]


def signs(codes: Codes) -> NDArray[np.float32]:
    """Bits as ±1, so that a matrix product compares many codes with many: dot = bits − 2 · distance."""
    return np.unpackbits(codes, axis=-1).astype(np.float32) * 2 - 1


def to_base64(code: Codes) -> str:
    """As a document stores it."""
    return base64.b64encode(code.tobytes()).decode()


def from_base64(text: str) -> Codes:
    return np.frombuffer(base64.b64decode(text), np.uint8)


def to_int32s(code: Codes) -> list[int]:
    """As a query passes it. JavaScript would round anything wider."""
    integers: list[int] = code.view(">i4").tolist()
    return integers
