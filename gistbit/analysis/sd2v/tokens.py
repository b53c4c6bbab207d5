"""Texts as the words that carry meaning, each with its concept."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.enrich import Enricher
from gistbit.text.bags import run_starts, spans
from gistbit.text.segment import Words
from gistbit.text.stem import STOP_WORDS
from gistbit.text.vocabulary import MISSING


@dataclass(frozen=True)
class Tokens:
    words: Words
    concepts: NDArray[np.intp]  # for each word, the canonical one of the term that it is in, or MISSING

    @classmethod
    def of(cls, texts: Sequence[str], enricher: Enricher) -> Self:
        enriched = enricher.enrich(texts)
        words, mentions = enriched.reading.meant, enriched.mentions
        canonical = enriched.concepts[run_starts(enriched.concepts.rows)]
        owners, places = spans(mentions.starts[canonical.rows], mentions.ends[canonical.rows])
        concepts = np.full(len(words.ids), MISSING, np.intp)
        concepts[places] = canonical.ids[owners]
        says_much = np.array([word.isalnum() and word not in STOP_WORDS for word in words.distinct], bool)
        kept = says_much[words.ids]
        return cls(Words(words.distinct, words.ids[kept], words.rows[kept], words.texts), concepts[kept])
