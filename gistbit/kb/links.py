"""One kind of the graph's edges as arrays, and how the rest of a text reweighs them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.lexicon import Mentions
from gistbit.text.bags import Bags


@dataclass(frozen=True)
class Links:
    """A row for each term: the terms that it links to, best first. A weight of 0 pads the row."""

    targets: NDArray[np.int32]
    weights: NDArray[np.float32]

    def in_context(self, mentions: Mentions, smoothing: float) -> "Links":
        """A row for each mention, in which targets that the text's other terms share have gained:

        w(x | t, text) ∝ p(x | t) · (smoothing + Σ p(x | u)), over the other terms u of the text
        """
        targets, weights = self.targets[mentions.terms], self.weights[mentions.terms]
        linked = weights > 0
        own = weights[linked]
        _, group = np.unique(self.keys(mentions.rows[:, None], targets)[linked], return_inverse=True)
        weights[linked] = own * (smoothing + np.bincount(group, own)[group] - own)
        weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)
        return Links(targets, weights)

    @staticmethod
    def keys(rows: NDArray[np.intp], terms: NDArray[np.int32]) -> NDArray[np.int64]:
        """One number for each pair of a text and a term."""
        return (rows << 32) | terms

    def ranked(self) -> "Links":
        rows = np.arange(len(self.targets))[:, None]
        order = np.argsort(-self.weights, axis=1, kind="stable")
        return Links(self.targets[rows, order], self.weights[rows, order])

    def best(self, count: int, rows: NDArray[np.intp]) -> Bags:
        """The first `count` targets of each row, gathered by the text that `rows` names."""
        mention, rank = np.nonzero(self.weights[:, :count])
        return Bags(rows[mention], self.targets[mention, rank], self.weights[mention, rank])
