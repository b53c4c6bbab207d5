"""Add what a corpus teaches to the graph: its own words and phrases, and which terms occur together."""

from collections.abc import Iterator

import numpy as np
from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder
from scipy import sparse

from gistbit.kb.compile import LINKS_PER_TERM, compile_lexicon, plural, spellings
from gistbit.kb.graph import COOCCURS, Knowledge
from gistbit.kb.lexicon import Lexicon
from gistbit.text.bags import places_in_runs
from gistbit.text.segment import Words
from gistbit.text.stem import STOP_WORDS

MIN_COUNT = 2
MIN_PHRASE_COUNT = 5
MIN_PHRASE_DICE = 0.3  # about how often either word stands in the phrase
MIN_LIFT = 3.0  # how many times more often than by chance two terms must meet
TERMS_PER_TEXT = 32  # pairs grow as the square, so long texts give their first terms only


def learn(knowledge: Knowledge, words: Words) -> None:
    graph = knowledge.graph
    candidates = [*_nouns(words, knowledge), *_phrases(words)]
    taken = spellings(graph).keys() | map(plural, candidates)
    graph.add_nodes_from(candidate for candidate in candidates if candidate not in taken)
    graph.add_weighted_edges_from(_cooccurrences(compile_lexicon(graph), words), COOCCURS)


def _is_telling(word: str) -> bool:
    return word not in STOP_WORDS and not word.isnumeric() and word.isalnum() and len(word.encode()) > 1


def _nouns(words: Words, knowledge: Knowledge) -> list[str]:
    """Repeated words that are no known verb, adjective or adverb. Most are names: `ipad`, `jquery`."""
    counts = np.bincount(words.ids, minlength=len(words.distinct))
    return [
        word
        for word, stem, count in zip(words.distinct, words.stems, counts, strict=True)
        if count >= MIN_COUNT and _is_telling(word) and stem not in knowledge.other_stems
    ]


def _phrases(words: Words) -> list[str]:
    """Pairs of words that seldom stand apart: `visual studio`, `wall street`."""
    text_starts = np.flatnonzero(np.diff(words.rows)) + 1
    stream = np.insert(np.array(words.distinct, object)[words.ids], text_starts, ".")
    finder = BigramCollocationFinder.from_words(stream)
    finder.apply_freq_filter(MIN_PHRASE_COUNT)
    finder.apply_word_filter(lambda word: not _is_telling(word))
    return [" ".join(pair) for pair in finder.above_score(BigramAssocMeasures.dice, MIN_PHRASE_DICE)]


def _cooccurrences(lexicon: Lexicon, words: Words) -> Iterator[tuple[str, str, float]]:
    """For each term t, its likeliest companions o with p(o | t), leaving out those common everywhere."""
    mentions = lexicon.match(words)
    early = places_in_runs(mentions.rows) < TERMS_PER_TEXT
    texts = sparse.csr_array(
        (np.ones(early.sum()), (mentions.rows[early], mentions.terms[early])),
        (words.texts, len(lexicon.names)),
    )
    counts = texts.sum(axis=0)
    pairs = (texts.T @ texts).tocoo()
    p = pairs.data / counts[pairs.row]
    lift = p * words.texts / counts[pairs.col]
    kept = np.flatnonzero((pairs.row != pairs.col) & (pairs.data >= MIN_COUNT) & (lift >= MIN_LIFT))
    kept = kept[np.lexsort((pairs.col[kept], -p[kept] * np.log(lift[kept]), pairs.row[kept]))]
    for pair in kept[places_in_runs(pairs.row[kept]) < LINKS_PER_TERM[COOCCURS]]:
        yield lexicon.names[pairs.row[pair]], lexicon.names[pairs.col[pair]], float(p[pair])
