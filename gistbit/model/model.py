"""Texts in; enriched texts and codes out. One query is a batch of one."""

from collections.abc import Sequence
from dataclasses import dataclass

from gistbit.hashing.cells import Cells
from gistbit.hashing.codes import Codes
from gistbit.hashing.encoder import Encoder
from gistbit.hashing.features import Features, Inputs
from gistbit.kb.enrich import Enriched, Enricher
from gistbit.model.statistics import TermStatistics
from gistbit.text.segment import segment

# How many of each term's concepts and co-occurring terms the encoder reads and a document stores.
CONCEPTS_PER_TERM = 2
RELATED_PER_TERM = 2


def encoder_inputs(enriched: Enriched) -> Inputs:
    return Inputs(
        enriched.words, enriched.concept_bags(CONCEPTS_PER_TERM), enriched.related_bags(RELATED_PER_TERM)
    )


@dataclass(frozen=True)
class Encoded:
    enriched: Enriched
    concepts: list[list[str]]
    related: list[list[str]]
    codes: Codes


@dataclass(frozen=True)
class Model:
    enricher: Enricher
    features: Features
    encoder: Encoder
    cells: Cells
    statistics: TermStatistics
    radius: int  # the greatest distance at which two texts count as a match

    def encode(self, texts: Sequence[str]) -> Encoded:
        enriched = self.enricher.enrich(segment(texts))
        inputs = encoder_inputs(enriched)
        codes = self.encoder.encode(self.features.counts(inputs))
        return Encoded(enriched, enriched.named(inputs.concepts), enriched.named(inputs.related), codes)
