"""Texts in; enriched texts and codes out. One query is a batch of one."""

from collections.abc import Sequence
from dataclasses import dataclass

from gistbit.hashing.cells import Cells
from gistbit.hashing.codes import Codes
from gistbit.hashing.encoder import Encoder
from gistbit.hashing.features import Features, Inputs
from gistbit.kb.enrich import Enriched, Enricher
from gistbit.kb.glosses import Glossed, gloss
from gistbit.model.statistics import TermStatistics

RELATED_PER_TERM = 2  # that the encoder reads and a document stores


def encoder_inputs(enriched: Enriched, glossed: Glossed) -> Inputs:
    return Inputs(
        glossed.words,
        glossed.weights,
        enriched.concepts_by_text(),
        enriched.related_by_text(RELATED_PER_TERM),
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
        enriched = self.enricher.enrich(texts)
        inputs = encoder_inputs(enriched, gloss(self.enricher, enriched))
        codes = self.encoder.encode(self.features.counts(inputs))
        concepts, related = (
            self.enricher.named(bags, len(texts)) for bags in (inputs.concepts, inputs.related)
        )
        return Encoded(enriched, concepts, related, codes)
