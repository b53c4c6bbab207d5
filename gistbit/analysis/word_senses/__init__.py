"""The senses that a word has in an index."""

from collections import defaultdict
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from gistbit.analysis import traits
from gistbit.analysis.arguments import opened
from gistbit.analysis.corpus import Corpus, Division, read_corpus
from gistbit.analysis.word_senses.contexts import Lexis, words_of
from gistbit.analysis.word_senses.guesses import joined, proposed
from gistbit.analysis.word_senses.lda import LocalSenses
from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.kb.conceptualize import CANONICAL_SHARE
from gistbit.kb.terms import explain
from gistbit.text.segment import is_unspaced, split
from gistbit.text.stem import UNSEARCHED_WORDS, stem

USES = 5_000
MAX_SENSES = 50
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
class Senses(Division):
    senses: list[Sense]


def senses(index: Index | str, word: str, k: int | None = None, *, truth: str | None = None) -> Senses:
    """With no `k`, as many as stand apart. `truth` is a field of labels to score against."""
    with read_uses(opened(index), checked_word(word, k), truth) as corpus:
        return senses_in(corpus, word, k)


def read_uses(
    index: Index, word: str, truth: str | None, keep: bool = False
) -> AbstractContextManager[Corpus]:
    """No search finds a stop word or one Chinese character, so those are looked for in a sample."""
    if word in UNSEARCHED_WORDS or (len(word) == 1 and is_unspaced(word)):
        return read_corpus(index, truth, keep, most=10 * USES)
    return read_corpus(index, truth, keep, word, USES)


def checked_word(word: str, k: int | None) -> str:
    parts = split(word)
    if not (parts and all(map(is_unspaced, parts))) and not (len(parts) == 1 and parts[0][0].isalnum()):
        raise InputError(f"Give one word, of letters and digits alone, not {word[:60]!r}.")
    if k is not None and not 1 <= k <= MAX_SENSES:
        raise InputError(f"Ask for 1 to {MAX_SENSES} senses, not {k}.")
    return "".join(parts)


def senses_in(corpus: Corpus, word: str, k: int | None) -> Senses:
    word, rows = checked_word(word, k), corpus.shuffled
    texts = [words_of(text, keep=word) for text in corpus.texts(rows)]
    contexts = Lexis.fit(texts, keep=[word]).contexts(texts).of_word(0)
    if not len(contexts.uses):
        raise InputError(f"No document that was read has {word!r} as a word of its own.")
    (root,), used = stem([word]), contexts.rows[contexts.uses]
    guesses = proposed(corpus.codes[rows[used]], k)
    if not k and guesses.any():
        concepts = [_concept(corpus, rows[used[guesses == one]], root) for one in range(guesses.max() + 1)]
        guesses = joined(guesses, corpus.codes[rows[used]], contexts, concepts)
    allowed = np.full(contexts.words.max() + 1, guesses.max() + 1)
    shares = LocalSenses.fit(contexts, guesses, allowed).shares(contexts)
    # A context of unknown words says nothing, and then its code decides.
    found = (shares + 0.01 * np.eye(allowed[0])[guesses]).argmax(axis=1)
    members = sorted((used[found == one] for one in np.unique(found)), key=len, reverse=True)
    spelled = traits.respelled(texts)
    others = [[[one for one in spelled[row] if stem([one]) != [root]] for row in own] for own in members]
    marks = traits.marks(others, list(map(len, members)), CONTEXT_WORDS, 0)
    members = [rows[own] for own in members]
    described = [
        Sense(
            number,
            len(own) / len(used),
            _concept(corpus, own, root),
            list(words),
            traits.typical(corpus.texts(own), corpus.codes[own]),
        )
        for number, (own, words) in enumerate(zip(members, marks, strict=True), 1)
    ]
    return Senses(corpus, corpus.numbered(members), described)


def _concept(corpus: Corpus, rows: NDArray[np.intp], root: str) -> str | None:
    texts, votes = corpus.texts(rows[:_ASKED]), defaultdict[str, float](float)
    for term in chain.from_iterable(explain(corpus.model.enricher, texts)):
        if term.concepts and stem([term.typed]) == [root]:
            concept, p = next(iter(term.concepts.items()))
            votes[concept] += p / CANONICAL_SHARE / len(texts)
    return next((concept for concept, share in votes.items() if share > SURE), None)
