"""Texts in; enriched texts and codes out. One query is a batch of one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from gistbit.hashing.cells import Cells
from gistbit.hashing.codes import Codes, rounded
from gistbit.hashing.encoder import Encoder, Layers, unit
from gistbit.hashing.features import Features, Inputs
from gistbit.hashing.transformer import Transformer
from gistbit.kb.enrich import Enriched, Enricher
from gistbit.kb.glosses import Glossed, gloss
from gistbit.model.statistics import TermStatistics
from gistbit.text.bags import Bags

RELATED_PER_TERM = 2  # that the encoder reads


def prepare(enricher: Enricher, texts: Sequence[str]) -> tuple[Enriched, Glossed, Inputs]:
    enriched = enricher.enrich(texts)
    glossed, concepts = gloss(enricher, enriched), enriched.concepts.gathered(enriched.mentions.rows)
    related = enriched.by_text(enriched.related, RELATED_PER_TERM)
    return enriched, glossed, Inputs(glossed.words, glossed.weights, concepts, related)


@dataclass(slots=True)
class Encoded:
    enriched: Enriched
    inputs: Inputs
    counts: Bags  # of the encoder's features
    layers: Layers
    codes: Codes

    @property
    def concepts(self) -> Bags:
        """By text, as numbers of nodes."""
        return self.inputs.concepts

    @property
    def related(self) -> Bags:
        return self.inputs.related

    @property
    def unrounded(self) -> NDArray[np.float32]:
        return self.layers.unrounded


@dataclass(frozen=True)
class Model:
    FORMAT: ClassVar[int] = 3

    enricher: Enricher
    features: Features
    encoder: Encoder
    transformer: Transformer
    cells: Cells
    statistics: TermStatistics
    radius: int  # the greatest distance at which two texts count as a match

    def encode(self, texts: Sequence[str]) -> Encoded:
        enriched, glossed, inputs = prepare(self.enricher, texts)
        layers = self.encoder.layers(counts := self.features.counts(inputs), len(texts))
        if self.transformer and texts:
            vectors = self.transformer.encode(glossed.spelled_out(texts))
            layers.unrounded[:] += unit(vectors) @ self.encoder.teacher_weights
        return Encoded(enriched, inputs, counts, layers, rounded(layers.unrounded))


def codes_of(texts: Sequence[str], model: Model) -> Codes:
    """For a fit's workers, which would import torch to find a function of the fit's own."""
    return model.encode(texts).codes
