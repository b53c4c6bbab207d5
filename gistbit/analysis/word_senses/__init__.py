"""The senses that a word has in an index."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gistbit.analysis import traits
from gistbit.analysis.agreement import Agreement, agreement
from gistbit.analysis.corpus import Corpus, read_corpus
from gistbit.analysis.features import opened
from gistbit.analysis.word_senses.contexts import Lexis, words_of
from gistbit.analysis.word_senses.lda import LocalSenses
from gistbit.errors import InputError
from gistbit.hashing.codes import signs
from gistbit.index import Index
from gistbit.kb.conceptualize import CANONICAL_SHARE
from gistbit.kb.terms import explain
from gistbit.text.segment import is_unspaced, split
from gistbit.text.stem import stem

USES = 5_000
MOST_FOUND = 6
MAX_SENSES = 50
LEAST_USES = 6  # for two senses
APART = 0.4  # the cosine distance of two senses' mean codes, at the least
SURE = 0.65
CONTEXT_WORDS = 8
_ASKED = 100  # texts of a sense, for the graph's concept


@dataclass(frozen=True)
class Sense:
    number: int  # from 1, the commonest first
    share: float  # of the word's uses
    concept: str | None  # what the graph takes the word for in these texts, if it is sure
    words: list[str]
    examples: list[str]


@dataclass(frozen=True)
class Senses:
    senses: list[Sense]
    numbers: list[int | None] = field(repr=False)  # for each document that was read
    corpus: Corpus = field(repr=False)

    @property
    def ids(self) -> list[str]:
        return self.corpus.rows.ids

    @cached_property
    def score(self) -> Agreement | None:
        return agreement(self.numbers, self.corpus.rows.truth) if self.corpus.rows.truth else None


def senses(index: Index | str, word: str, k: int | None = None, *, truth: str | None = None) -> Senses:
    """With no `k`, as many as stand apart. `truth` is a field of labels to score against."""
    with read_corpus(opened(index), truth, phrase=checked_word(word, k), most=USES) as corpus:
        return senses_in(corpus, word, k)


def checked_word(word: str, k: int | None) -> str:
    parts = split(word)
    if not (parts and all(map(is_unspaced, parts))) and not (len(parts) == 1 and parts[0][0].isalnum()):
        raise InputError(f"Give one word, not {word[:60]!r}.")
    if k is not None and not 1 <= k <= MAX_SENSES:
        raise InputError(f"Ask for 1 to {MAX_SENSES} senses, not {k}.")
    return "".join(parts)


def senses_in(corpus: Corpus, word: str, k: int | None) -> Senses:
    word, rows = checked_word(word, k), corpus.shuffled
    texts = [words_of(text, keep=word) for text in corpus.texts(rows)]
    contexts = Lexis.fit(texts, keep=[word]).contexts(texts).of_word(0)
    if not len(contexts.uses):
        raise InputError(f"No document has {word!r} itself near its start.")
    used = contexts.rows[contexts.uses]
    guesses = _guesses(corpus, rows[used], k)
    allowed = np.full(contexts.words.max() + 1, guesses.max() + 1)
    shares = LocalSenses.fit(contexts, guesses, allowed).shares(contexts)
    # A context of unknown words says nothing, and then its code decides.
    found = (shares + 0.01 * np.eye(allowed[0])[guesses]).argmax(axis=1)
    members = sorted((used[found == one] for one in np.unique(found)), key=len, reverse=True)
    (root,), spelled = stem([word]), traits.respelled(texts)
    others = [[[one for one in spelled[row] if stem([one]) != [root]] for row in own] for own in members]
    marks, numbers = (
        traits.marks(others, list(map(len, members)), CONTEXT_WORDS, 0),
        np.zeros(len(corpus.codes), int),
    )
    described = []
    for number, (own, words) in enumerate(zip((rows[one] for one in members), marks, strict=True), 1):
        numbers[own], examples = number, traits.typical(corpus.texts(own), corpus.codes[own])
        described.append(Sense(number, len(own) / len(used), _concept(corpus, own, root), words, examples))
    return Senses(described, [number or None for number in numbers.tolist()], corpus)


def _guesses(corpus: Corpus, rows: NDArray[np.intp], k: int | None) -> NDArray[np.intp]:
    """Clusters of the texts' codes. Those that lie close are subjects of one sense, and are joined."""
    from scipy.cluster.hierarchy import fcluster, linkage

    from gistbit.analysis.clusters import mixture  # scikit-learn

    codes = corpus.codes[rows]
    count = min(k or mixture.best_count(codes, MOST_FOUND, least_size=3), len(np.unique(codes, axis=0)))
    if count < 2 or (not k and len(codes) < LEAST_USES):
        return np.zeros(len(rows), np.intp)
    found = np.unique(mixture.fit_mixture(codes, count, 0).assign(codes), return_inverse=True)[1]
    if k or not found.any():
        return found
    means = [signs(codes[found == one]).mean(axis=0) for one in range(found.max() + 1)]
    return np.asarray(fcluster(linkage(means, "average", "cosine"), APART, "distance")[found] - 1, np.intp)


def _concept(corpus: Corpus, rows: NDArray[np.intp], root: str) -> str | None:
    texts, votes = corpus.texts(rows[:_ASKED]), defaultdict[str, float](float)
    for term in chain.from_iterable(explain(corpus.model.enricher, texts)):
        if term.concepts and stem([term.typed]) == [root]:
            concept, p = next(iter(term.concepts.items()))
            votes[concept] += p / CANONICAL_SHARE / len(texts)
    return next((concept for concept, share in votes.items() if share > SURE), None)
