"""Enriched texts as TF-IDF vectors of words, word pairs, terms and concepts, after Krishna and Pattanayak."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.hashing.features import Inputs
from gistbit.kb.enrich import Enriched, Enricher
from gistbit.text.bags import Bags, totals
from gistbit.text.stem import STOP_WORDS, stem
from gistbit.text.vocabulary import MISSING, Vocabulary, extended, hashes

WORDS, PAIRS, CONCEPTS, RELATED, PIECES = range(5)
LENGTHS = np.array([1, 0.8, 0.4, 0.4, 0.6], np.float32)  # of each kind's part of a vector
MAX_WEIGHTS = 2**24
STOP_WEIGHT = 0.3
RELATED_PER_TERM = 8
_KIND_BITS = np.uint64(3)  # the lowest of a key


def phrases_of(enricher: Enricher, enriched: Enriched, inputs: Inputs, pieces: Bags | None = None) -> Bags:
    """A bag of keys for each text. Its words are corrected and stemmed, and have their synonyms beside them.

    Stop words count for little alone, and stay in pairs: `not working` and `how long` tell requests apart.
    """
    words, meant, mentions = inputs.words, enriched.reading.meant, enriched.mentions
    stems = hashes(stem(words.distinct))  # those of `meant` come first
    is_stop = np.fromiter(map(STOP_WORDS.__contains__, words.distinct), bool, len(words.distinct))
    weights = np.where(is_stop[words.ids], STOP_WEIGHT * inputs.weights, inputs.weights)
    (firsts,) = (meant.rows[:-1] == meant.rows[1:]).nonzero()
    pairs = extended(stems[meant.ids[firsts]], stems[meant.ids[firsts + 1]])
    long_terms = mentions[mentions.ends - mentions.starts > 1]
    synonyms = [links.of(mentions.nodes) for links in (enricher.synonyms.users, enricher.synonyms.others)]
    kinds = [
        (WORDS, Bags(words.rows, stems[words.ids], weights)),
        (PAIRS, _once(meant.rows[firsts], pairs)),
        (CONCEPTS, inputs.concepts),
        (RELATED, enriched.by_text(enriched.related, RELATED_PER_TERM)),
        (RELATED, _once(long_terms.rows, long_terms.nodes)),
        *((RELATED, _once(mentions.rows[bags.rows], bags.ids)) for bags in synonyms),
        *((RELATED, _once(mentions.rows[bags.rows], mentions.nodes[bags.rows])) for bags in synonyms),
        *([(PIECES, pieces)] if pieces else []),
    ]
    return Bags.joined(
        *(
            Bags(bags.rows, bags.ids.astype(np.uint64) << _KIND_BITS | np.uint64(kind), bags.weights)
            for kind, bags in kinds
        )
    )


def _once(rows: NDArray[np.intp], ids: NDArray[np.integer]) -> Bags:
    return Bags(rows, ids, np.ones(len(rows), np.float32))


def _counts(phrases: Bags, texts: int) -> tuple[NDArray[np.uint64], sparse.csr_array]:
    """The distinct keys, and a column for each."""
    keys, numbers = np.unique(phrases.ids.astype(np.uint64, copy=False), return_inverse=True)
    places = phrases.rows.astype(np.int32), numbers.astype(np.int32)
    return keys, sparse.csr_array((phrases.weights, places), (texts, len(keys)), np.float32)


@dataclass(frozen=True)
class TfIdf:
    columns: Vocabulary
    idf: NDArray[np.float32]  # and last, that of a phrase with no column

    @classmethod
    def fit(cls, phrases: Bags, texts: int, classes: int) -> Self:
        """With a column for as many of the frequent phrases as can have a weight for each class."""
        keys, counts = _counts(phrases, texts)
        frequencies = np.bincount(counts.indices, minlength=len(keys))
        kept = np.argsort(-frequencies, kind="stable")[: MAX_WEIGHTS // classes]
        idf = np.log((1 + texts) / (1 + np.append(frequencies[kept], 1))) + 1
        return cls(Vocabulary.build(keys[kept], np.arange(len(kept))), idf.astype(np.float32))

    @property
    def size(self) -> int:
        return len(self.idf) - 1

    def vectors(self, phrases: Bags, texts: int) -> sparse.csr_array:
        """Unknown phrases count towards a text's length, or its one known word would seem to say it all."""
        keys, counts = _counts(phrases, texts)
        columns = self.columns.find(keys)[counts.indices]
        kinds = (keys % 2**_KIND_BITS).astype(np.uint8)[counts.indices]
        weights = np.minimum(counts.data, 1 + np.log(np.maximum(counts.data, 1))) * self.idf[columns]
        parts = np.arange(texts).repeat(np.diff(counts.indptr)) * len(LENGTHS) + kinds
        norms = np.sqrt(totals(weights**2, parts, texts * len(LENGTHS)) + 1e-12).reshape(texts, -1)
        weights *= (LENGTHS / norms).ravel()[parts]
        is_known = columns != MISSING
        starts = np.append(0, is_known.cumsum())[counts.indptr].astype(np.int32)
        return sparse.csr_array((weights[is_known], columns[is_known], starts), (texts, self.size))
