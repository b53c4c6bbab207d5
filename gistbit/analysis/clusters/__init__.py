"""Divide an index's documents into clusters, and say what each is about."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from gistbit import progress
from gistbit.analysis import traits
from gistbit.analysis.arguments import opened
from gistbit.analysis.clusters.write_back import write_field
from gistbit.analysis.corpus import Corpus, Division, read_corpus
from gistbit.analysis.word_senses.contexts import words_of
from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.progress import notices
from gistbit.settings import Representation, chosen
from gistbit.store import catalog
from gistbit.store.failures import explained
from gistbit.store.patience import patient

MAX_CLUSTERS = 1_000
SAMPLE = 40_000
DESCRIBED = 20_000  # texts in all, and at least 50 of each cluster
NAME_PARTS = 3
WORDS = 6
LEAST_CONCEPT = 0.08  # of a cluster's texts
TELLING = 0.5  # of the best word's score: a concept with less is too vague for a name


@dataclass(frozen=True)
class Cluster:
    number: int  # from 1, the largest first
    size: int
    concepts: list[str]
    words: list[str]
    typical: list[str]

    @property
    def name(self) -> str:
        """Its concepts and, where the graph knows too few, its words."""
        return (
            ", ".join(islice(dict.fromkeys(self.concepts + self.words), NAME_PARTS)) or self.typical[0][:40]
        )


@dataclass(frozen=True)
class Clustering(Division):
    clusters: list[Cluster]

    def report(self) -> str:
        """An HTML page."""
        from gistbit.analysis.clusters.report import render

        return render(self)

    def write(self, field: str) -> int:
        """Store each document's number in `field`, and its cluster's name in `field`_name."""
        values = {one.number: (one.number, one.name) for one in self.clusters}
        keys = zip(self.ids, self.corpus.digests.tolist(), strict=True)
        by_id = {key: values[number] for key, number in zip(keys, self.numbers, strict=True) if number}
        with explained((index := self.corpus.index).client):
            client = patient(index.client)
            return write_field(client, catalog.require(client, index.name), field, by_id)


def cluster(
    index: Index | str,
    k: int | None = None,
    *,
    representation: str = Representation.CODES,
    truth: str | None = None,
    seed: int = 0,
) -> Clustering:
    """With no `k`, as many clusters as stand apart best. `truth` is a field of labels to score against."""
    check_options(k, representation)
    with read_corpus(opened(index), truth) as corpus:
        return cluster_corpus(corpus, k, representation, seed)


def check_options(k: int | None, representation: str) -> None:
    chosen(Representation, representation, "representation")
    if k is not None and k not in range(2, MAX_CLUSTERS + 1):
        raise InputError(f"Ask for 2 to {MAX_CLUSTERS:,} clusters, not {k!r}.")


def cluster_corpus(corpus: Corpus, k: int | None, representation: str, seed: int) -> Clustering:
    from gistbit.analysis.clusters import mixture  # scikit-learn

    rows = corpus.shuffled
    sample = corpus.codes[rows[:SAMPLE]]
    if (different := len(np.unique(sample, axis=0))) < (k or 2):
        raise InputError(f"The different texts number {different:,}, too few for {k or 2:,} clusters.")
    with progress.step("Clustering"):
        count = k or mixture.best_count(sample)
        if representation == Representation.CODES:
            found = mixture.fit_mixture(sample, count, seed % 2**32).assign(corpus.codes[rows])
        else:
            from gistbit.analysis.clusters.by_senses import assign

            found = assign(corpus, count, representation == Representation.GSSM, seed % 2**32)
    members = sorted((rows[found == one] for one in np.unique(found)), key=len, reverse=True)
    if k and len(members) < k:
        notices.info("The texts fill only %d clusters.", len(members))
    with progress.step("Naming the clusters"):
        return Clustering(corpus, corpus.numbered(members), _described(corpus, members))


def _described(corpus: Corpus, members: list[NDArray[np.intp]]) -> list[Cluster]:
    samples, sizes = [own[: max(DESCRIBED // len(members), 50)] for own in members], list(map(len, members))
    texts = list(map(corpus.texts, samples))
    words = iter(traits.respelled([words_of(text) for own in texts for text in own]))
    concepts = [traits.shared_concepts(own, corpus.model.enricher) for own in texts]
    by_words = traits.marks([list(islice(words, len(own))) for own in texts], sizes, WORDS, 0)
    by_concepts, described = traits.marks(concepts, sizes, NAME_PARTS, LEAST_CONCEPT), []
    for place, sample in enumerate(samples):
        least = TELLING * max(by_words[place].values(), default=0)
        telling = [concept for concept, score in by_concepts[place].items() if score >= least]
        typical = traits.typical(texts[place], corpus.codes[sample])
        described.append(Cluster(place + 1, sizes[place], telling, list(by_words[place]), typical))
    return described
