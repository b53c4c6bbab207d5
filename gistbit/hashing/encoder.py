"""The encoding halves of the three trained auto-encoders, in numpy."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gistbit.text.bags import Bags
from gistbit.text.table import Table


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    lengths = np.sqrt(np.vecdot(vectors, vectors))
    return np.asarray(vectors / np.maximum(lengths, 1e-12)[:, None], np.float32)


class Layers(NamedTuple):
    first: NDArray[np.float32]
    second: NDArray[np.float32]
    unrounded: NDArray[np.float32]


@dataclass(frozen=True)
class Encoder:
    """first = unit(counts · table), second = relu(first · W + b), code = [first, second] · V + c > 0."""

    table: Table  # a row for each feature
    hidden_weights: NDArray[np.float32]
    hidden_bias: NDArray[np.float32]
    code_weights: NDArray[np.float32]
    code_bias: NDArray[np.float32]
    teacher_weights: NDArray[np.float32]  # the accurate encoder adds the teacher's vector times these
    bit_weights: NDArray[np.float32]  # from a query's unrounded code to the worth of each bit of a document

    @property
    def bits(self) -> int:
        return len(self.code_bias)

    def layers(self, counts: Bags, texts: int) -> Layers:
        first = unit(self.table.sums(counts, texts))
        second = first @ self.hidden_weights
        second += self.hidden_bias
        np.maximum(second, 0, out=second)
        code = first @ self.code_weights[: first.shape[1]]
        code += second @ self.code_weights[first.shape[1] :]
        code += self.code_bias
        return Layers(first, second, code)
