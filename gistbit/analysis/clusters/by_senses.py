"""LSSM and GSSM, after Tang and others: cluster texts by TF-IDF of their words' local or global senses."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import BisectingKMeans
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from gistbit.analysis.clusters.agglomerate import centres_of, nearest
from gistbit.analysis.corpus import Corpus
from gistbit.analysis.word_senses.contexts import Contexts, Lexis, words_of
from gistbit.analysis.word_senses.lda import LocalSenses, first_guess
from gistbit.errors import InputError
from gistbit.hashing.codes import signs
from gistbit.hashing.encoder import unit
from gistbit.hashing.projections import principal
from gistbit.model.parallel import in_batches

SAMPLE = 20_000  # texts
SAMPLE_WORDS = 300_000
SENSES = 3  # of a word, at the most
USES_PER_SENSE = 20
GLOBAL_SENSES = 100  # or four for each cluster


def assign(corpus: Corpus, k: int, is_global: bool, seed: int) -> NDArray[np.intp]:
    """For the corpus's shuffled rows. A text with no known word joins the cluster of the nearest codes."""
    rows = corpus.shuffled
    words = list(map(words_of, corpus.texts(rows[:SAMPLE])))
    words = words[: np.cumsum(list(map(len, words))).searchsorted(SAMPLE_WORDS) + 1]
    contexts = (lexis := Lexis.fit(words)).contexts(words)
    if len(np.unique(contexts.pairs[1])) < 2:
        raise InputError("Too few words occur twice to find senses for. Cluster by codes.")
    allowed = np.clip(np.bincount(contexts.words) // USES_PER_SENSE, 1, SENSES)
    views = unit(principal(signs(corpus.codes[rows[: len(words)]]), 16))
    senses = LocalSenses.fit(contexts, first_guess(contexts, views, allowed), allowed)
    joins = _global(senses, contexts, max(GLOBAL_SENSES, 4 * k), seed) if is_global else None

    def counts(some: Contexts) -> sparse.csr_array:
        return senses.counts(some) if joins is None else senses.counts(some) @ joins

    tfidf = TfidfTransformer()
    centres = centres_of(sparse.csr_array(tfidf.fit_transform(counts(contexts))), k)

    def of_batch(texts: Sequence[str]) -> NDArray[np.intp]:
        vectors = sparse.csr_array(tfidf.transform(counts(lexis.contexts(list(map(words_of, texts))))))
        return np.where(np.diff(vectors.indptr), nearest(vectors, centres), -1)

    found = np.concatenate(list(map(of_batch, in_batches(corpus.texts(rows)))))
    known = np.flatnonzero(found >= 0)[:SAMPLE]
    means = np.zeros((k, corpus.entry.meta.bits), np.float32)
    np.add.at(means, found[known], signs(corpus.codes[rows[known]]))
    found[found < 0] = (signs(corpus.codes[rows[found < 0]]) @ unit(means).T).argmax(axis=1)
    return found


def _global(senses: LocalSenses, contexts: Contexts, count: int, seed: int) -> sparse.csr_array:
    """From each local sense to its global one, by bisecting k-means over their context words."""
    (used,) = np.diff((distributions := senses.distributions()).indptr).nonzero()
    idf = np.log1p(contexts.texts / np.bincount(contexts.words), dtype=np.float32)
    points = normalize(sparse.csr_array(distributions[used].sqrt() * idf))
    points.indices, points.indptr = sparse.safely_cast_index_arrays(points)
    means = BisectingKMeans(
        min(count, len(used)), random_state=seed, bisecting_strategy="largest_cluster", max_iter=20
    )
    joined = np.ones(len(used), np.float32), (used, means.fit_predict(points))
    return sparse.csr_array(joined, (distributions.shape[0], count))
