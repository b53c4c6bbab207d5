"""How alike two texts are worded: the TF-IDF cosine of their corrected stems and pairs of them."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from xxhash import xxh3_64_intdigest

from gistbit.kb.enrich import Enricher
from gistbit.model.parallel import map_texts
from gistbit.text.bags import Bags, totals
from gistbit.text.reading import read
from gistbit.text.stem import stem
from gistbit.text.vocabulary import extended, hashes

PAIR_WEIGHT = 0.25  # so that the order of words counts for a little
_NUMBERS_MARK = re.compile(r"[-.,/:](?=\d)(?:(?<=\d.)|(?<!\S.))")


@dataclass(frozen=True)
class Wordings:
    """Texts that differ only in case, punctuation, endings or slips have one wording."""

    of_text: NDArray[np.intp]
    firsts: NDArray[np.intp]  # a text for each wording
    vectors: sparse.csr_array
    is_word: NDArray[np.bool_]  # by column

    @classmethod
    def of(cls, texts: Sequence[str], enricher: Enricher) -> Self:
        batches = list(map_texts(_stems, texts, enricher))
        stems, lengths, signatures = map(np.concatenate, zip(*batches, strict=True))
        del batches
        _, firsts, of_text = np.unique(signatures, return_index=True, return_inverse=True)
        is_first = np.zeros(len(texts), bool)
        is_first[firsts] = True
        rows, stems = (
            of_text[is_first].astype(np.int32).repeat(lengths[is_first]),
            stems[is_first.repeat(lengths)],
        )
        (starts,) = (rows[:-1] == rows[1:]).nonzero()
        words = _weighted(rows, stems, len(firsts))
        pairs = _weighted(rows[starts], extended(stems[starts], stems[starts + 1]), len(firsts))
        vectors = sparse.hstack([words, np.float32(PAIR_WEIGHT) * pairs], "csr")
        vectors.data /= np.sqrt(vectors.power(2).sum(axis=1)).repeat(np.diff(vectors.indptr))
        return cls(of_text, firsts, vectors, np.arange(vectors.shape[1]) < words.shape[1])

    def cosines(self, rows: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[np.float32]:
        return np.asarray((self.vectors[rows] * self.vectors[others]).sum(axis=1))

    def rarest(self, count: int) -> Bags:
        """Of each wording's words that another has too."""
        words = self.vectors[:, : np.count_nonzero(self.is_word)].tocoo()
        holders = np.bincount(words.col)[words.col]
        return Bags(words.row.astype(np.intp), words.col, -holders.astype(np.float32))[holders > 1].best(
            count
        )


def _stems(
    texts: Sequence[str], enricher: Enricher
) -> tuple[NDArray[np.uint64], NDArray[np.intp], NDArray[np.uint64]]:
    """Their hashes, how many each text has, and a hash of each text. Punctuation counts where it is all."""
    words = read([_NUMBERS_MARK.sub(_spelled, text) for text in texts], enricher.speller).meant
    counts = np.array(
        [word in "#%" or unicodedata.category(word[0])[0] != "P" for word in words.distinct], bool
    )
    counts = counts[words.ids] | (totals(counts[words.ids], words.rows, len(texts)) == 0)[words.rows]
    stems, rows = hashes(stem(words.distinct))[words.ids[counts]], words.rows[counts]
    ends = rows.searchsorted(np.arange(len(texts) + 1))
    signatures = [xxh3_64_intdigest(stems[start:end].tobytes()) for start, end in pairwise(ends.tolist())]
    return stems, np.diff(ends), np.array(signatures, np.uint64)


def _spelled(mark: re.Match[str]) -> str:
    """As a part of the number, so that -5 is not 5, nor 1.5 the same as 1/5."""
    return f"x{ord(mark[0])}x"


def _weighted(rows: NDArray[np.int32], keys: NDArray[np.uint64], size: int) -> sparse.csr_array:
    """The idf of each key that a row has."""
    distinct, columns = np.unique(keys, return_inverse=True)
    held = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, columns.astype(np.int32))), (size, len(distinct))
    )
    held.data[:] = (1 + np.log((1 + size) / (1 + np.bincount(held.indices))))[held.indices]
    return held
