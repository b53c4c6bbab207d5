"""What `classify` and `label` know of a batch of texts, and a linear function of that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from gistbit.analysis.phrases import TfIdf, phrases_of
from gistbit.hashing.encoder import unit
from gistbit.kb.enrich import Enriched, Enricher
from gistbit.model.model import Model
from gistbit.text.bags import Bags

Matrix: TypeAlias = NDArray[np.float32]

NO_PHRASES = Bags(np.empty(0, np.intp), np.empty(0, np.uint64), np.empty(0, np.float32))


@dataclass(frozen=True)
class Features:
    phrases: Bags
    dense: Matrix

    def __len__(self) -> int:
        return len(self.dense)

    @staticmethod
    def joined(batches: Iterable["Features"]) -> "Features":
        phrases, dense, start = [], [], 0
        for batch in batches:
            phrases.append(Bags(batch.phrases.rows + start, batch.phrases.ids, batch.phrases.weights))
            dense.append(batch.dense)
            start += len(batch)
        return Features(Bags.joined(*phrases), np.vstack(dense))


@dataclass(frozen=True)
class Linear:
    """A score for each class."""

    tfidf: TfIdf
    bias: Matrix
    of_phrases: Matrix
    of_dense: Matrix

    def scores(self, features: Features) -> Matrix:
        vectors = self.tfidf.vectors(features.phrases, len(features))
        return np.asarray(vectors @ self.of_phrases + features.dense @ self.of_dense + self.bias)


def softmax(scores: Matrix) -> Matrix:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


def topics_of(enricher: Enricher, enriched: Enriched) -> Matrix:
    """The graph's topic for each text: that of its words, their senses, concepts and related terms."""
    topics, mentions, senses = enricher.conceptualizer.topics, enriched.mentions, enriched.found.senses
    words = Bags(np.arange(len(mentions)), mentions.nodes, np.ones(len(mentions), np.float32))
    nodes = Bags.joined(words, enriched.concepts, enriched.related)
    rows = Bags.joined(
        Bags(nodes.rows, topics.of_node[nodes.ids], nodes.weights),
        Bags(senses.rows, enricher.conceptualizer.senses.topics[senses.ids], senses.weights),
    )
    return unit(topics.table.sums(rows.gathered(mentions.rows), enriched.reading.typed.texts))


def encoded(texts: Sequence[str], model: Model, layers: bool = True) -> Features:
    """The dense part has the graph's topic and, if asked for, the auto-encoders' three layers."""
    found = model.encode(texts)
    pieces = found.counts[found.counts.ids < len(model.features.pieces)]
    dense = [topics_of(model.enricher, found.enriched), *(map(unit, found.layers) if layers else ())]
    return Features(phrases_of(model.enricher, found.enriched, found.inputs, pieces), np.hstack(dense))
