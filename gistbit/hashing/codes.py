"""Binary codes: a row of bytes for each text, most significant bit first."""

import base64
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Codes: TypeAlias = NDArray[np.uint8]


def rounded(vectors: NDArray[np.number]) -> Codes:
    return np.packbits(vectors > 0, axis=-1)


def planes(weights: NDArray[np.float32]) -> tuple[Codes, int]:
    """Weights as odd numbers from −7 to 7: the sum of three codes' signs, times 1, 2 and 4. And Σ |number|.

    A cluster then weighs a document's bits at the cost of three Hamming distances.
    """
    step = max(0.75 * float(np.abs(weights).mean()), 1e-30)
    levels = np.floor(weights / step + 4).clip(0, 7).astype(np.uint8)
    return rounded(levels & [[1], [2], [4]]), int(np.abs(2 * levels.astype(int) - 7).sum())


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
