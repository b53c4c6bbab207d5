"""How alike two texts are worded: the TF-IDF cosine of their corrected stems and pairs of them."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from gistbit.kb.enrich import Enricher
from gistbit.model.parallel import map_texts
from gistbit.text.bags import Bags
from gistbit.text.normalize import normalize
from gistbit.text.reading import read
from gistbit.text.stem import stem
from gistbit.text.vocabulary import extended, hashes

Keys: TypeAlias = NDArray[np.uint64]

PAIR_WEIGHT = 0.25  # so that the order of words counts for a little
_PUNCTUATION = r"!-\"&-*,-/:;?@\[-\]_{}¡«»¿\u2010-\u2027\u3001\u3002"
_UNSPOKEN = re.compile(rf"[\s{_PUNCTUATION}]+")
_NUMBER = re.compile(r"((?<![^\s(])[-–−])?[$€£]?(\d+(?:[.,/:⁄]\d+)*)")
_THOUSANDS = re.compile(r",(?=\d{3}(?!\d))")


@dataclass(frozen=True)
class Wordings:
    """Texts that differ only in case, spaces or punctuation have one wording."""

    of_text: NDArray[np.intp]
    firsts: NDArray[np.intp]  # a text for each wording
    vectors: sparse.csr_array
    words: int  # the first columns; the rest are pairs
    numbers: sparse.csr_array  # which ones each has

    @classmethod
    def of(cls, texts: Sequence[str], enricher: Enricher) -> Self:
        columns = zip(*map_texts(_read, texts, enricher), strict=True)
        signatures, stems, lengths, numbers, counts = map(np.concatenate, columns)
        _, firsts, of_text = np.unique(signatures, return_index=True, return_inverse=True)
        is_first, size = firsts[of_text] == np.arange(len(texts)), len(firsts)

        def of_firsts(keys: Keys, lengths: NDArray[np.intp]) -> tuple[NDArray[np.int32], Keys]:
            rows = of_text[is_first].astype(np.int32).repeat(lengths[is_first])
            return rows, keys[is_first.repeat(lengths)]

        rows, stems = of_firsts(stems, lengths)
        (starts,) = (rows[:-1] == rows[1:]).nonzero()
        words = _weighted(rows, stems, size)
        pairs = _weighted(rows[starts], extended(stems[starts], stems[starts + 1]), size)
        vectors = sparse.hstack([words, np.float32(PAIR_WEIGHT) * pairs], "csr")
        vectors.data /= np.sqrt(vectors.power(2).sum(axis=1)).repeat(np.diff(vectors.indptr))
        return cls(of_text, firsts, vectors, words.shape[1], _weighted(*of_firsts(numbers, counts), size) > 0)

    def cosines(self, rows: NDArray[np.intp], others: NDArray[np.intp]) -> NDArray[np.float32]:
        """0 where each has a number that the other lacks, as two sizes of one product have."""
        ours, theirs = self.numbers[rows], self.numbers[others]
        agree = (ours * theirs).sum(axis=1) == np.minimum(np.diff(ours.indptr), np.diff(theirs.indptr))
        return np.asarray((self.vectors[rows] * self.vectors[others]).sum(axis=1) * agree)

    def rarest(self, count: int) -> Bags:
        """Of each wording's words that another has too."""
        words = self.vectors[:, : self.words].tocoo()
        holders = np.bincount(words.col)[words.col]
        rarity = Bags(words.row.astype(np.intp), words.col, -holders.astype(np.float32))
        return rarity[holders > 1].best(count)


def _read(texts: Sequence[str], enricher: Enricher) -> tuple[NDArray[np.integer], ...]:
    """Each text's signature; all of their stems, and how many each has; the same of their numbers."""
    texts = list(map(html.unescape, texts))
    words, plain = read(texts, enricher.speller).meant, list(map(normalize, texts))
    is_spoken = np.array([not _UNSPOKEN.fullmatch(word) for word in words.distinct], bool)[words.ids]
    numbers = list(map(_numbers, plain))
    squeezed = [
        " ".join([_UNSPOKEN.sub("", text) or text, *own]) for text, own in zip(plain, numbers, strict=True)
    ]
    return (
        hashes(squeezed),
        hashes(stem(words.distinct))[words.ids[is_spoken]],
        np.bincount(words.rows[is_spoken], minlength=len(texts)),
        hashes(list(chain.from_iterable(numbers))),
        np.fromiter(map(len, numbers), np.intp),
    )


def _numbers(text: str) -> list[str]:
    """A repeat is another one, so that 4 x 4 is not within 4 x 8."""
    found = ["-" * bool(sign) + _THOUSANDS.sub("", digits) for sign, digits in _NUMBER.findall(text)]
    return [f"{number}#{found[:place].count(number)}" for place, number in enumerate(found)]


def _weighted(rows: NDArray[np.int32], keys: Keys, size: int) -> sparse.csr_array:
    """The idf of each key that a row has."""
    distinct, columns = np.unique(keys, return_inverse=True)
    held = sparse.csr_array(
        (np.ones(len(rows), np.float32), (rows, columns.astype(np.int32))), (size, len(distinct))
    )
    held.data[:] = (1 + np.log((1 + size) / (1 + np.bincount(held.indices))))[held.indices]
    return held
