"""Add what a corpus teaches to the graph: words, phrases, concepts, abbreviations and co-occurrence."""

from collections.abc import Iterator

import networkx as nx
import numpy as np
from nltk.collocations import BigramAssocMeasures, BigramCollocationFinder
from scipy import sparse

from gistbit.kb.abbreviations import abbreviations
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.graph import add_edges, pack
from gistbit.kb.hearst import hearst_edges
from gistbit.kb.lexicon import Lexicon, Mentions, spellings
from gistbit.kb.packed import PackedGraph, Source
from gistbit.kb.plurals import plural
from gistbit.text.bags import Bags, places_in_runs
from gistbit.text.segment import Words
from gistbit.text.stem import STOP_WORDS, stem

MIN_COUNT = 2
MAX_LETTERS = 40
MIN_PHRASE_COUNT = 5
MIN_PHRASE_DICE = 0.3  # about how often either word stands in the phrase
MIN_LIFT = 3.0  # how many times more often than by chance two terms must meet
TERMS_PER_TEXT = 32  # pairs grow as the square, so long texts give their first terms only
COMPANIONS = 8


def learn(known: PackedGraph, words: Words) -> PackedGraph:
    named, names = _with_words(known, words)
    mentions, is_term = _mentions(named, words), named.is_term
    is_noun = is_term | np.array([name in names for name in named.names], bool)
    terms, graph = mentions[is_term[mentions.nodes]].distinct(), nx.MultiDiGraph()
    add_edges(graph, _cooccurrences(terms, named.names, words.texts), Source.CORPUS)
    add_edges(graph, hearst_edges(words, mentions[is_noun[mentions.nodes]], named), Source.CORPUS)
    return named.joined(pack(graph))


def _with_words(known: PackedGraph, words: Words) -> tuple[PackedGraph, set[str]]:
    """The graph with the corpus's words, phrases and abbreviations, and the new words that may be names."""
    graph, spelled = nx.MultiDiGraph(), spellings(known)
    counts = dict(zip(words.distinct, np.bincount(words.ids).tolist(), strict=True))
    counts = {word: count for word, count in counts.items() if word.isalnum() and len(word) <= MAX_LETTERS}
    names = _names(list(counts), known, spelled)
    for word, count in counts.items():
        if word.isalpha() or word in names:
            graph.add_node(word, count=count, is_term=word in names and count >= MIN_COUNT)
    add_edges(graph, abbreviations(words), Source.CORPUS)
    phrases = _singulars([phrase for phrase in _phrases(words) if phrase not in spelled])
    graph.add_nodes_from(phrases, is_term=True)
    return known.joined(pack(graph)), names


def _mentions(graph: PackedGraph, words: Words) -> Mentions:
    """By a lexicon without the spellings whose first word the corpus plainly lacks, which are most."""
    present = set(words.distinct)
    spelled = {
        form: node
        for form, node in spellings(graph).items()
        if (first := form.partition(" ")[0]) in present or not (first.isascii() and first.isalnum())
    }
    return Lexicon.build(graph, spelled).match(words)


def _is_telling(word: str) -> bool:
    is_word = word.isalnum() and not word.isnumeric() and len(word.encode()) > 1 and len(word) <= MAX_LETTERS
    return is_word and word not in STOP_WORDS


def _singulars(candidates: list[str]) -> list[str]:
    plurals = set(map(plural, candidates))
    return [candidate for candidate in candidates if candidate not in plurals]


def _names(words: list[str], known: PackedGraph, spelled: dict[str, int]) -> set[str]:
    """Words that the graph lacks, even as a form of a verb or an adjective. Most are names: `zorblax`."""
    others = set(
        stem([known.names[node] for node in (known.nodes.is_known & ~known.is_term).nonzero()[0].tolist()])
    )
    new = [word for word in words if _is_telling(word) and word not in spelled]
    return set(_singulars([word for word, root in zip(new, stem(new), strict=True) if root not in others]))


def _phrases(words: Words) -> list[str]:
    """Pairs of words that seldom stand apart: `visual studio`, `wall street`."""
    text_starts = np.flatnonzero(np.diff(words.rows)) + 1
    stream = np.insert(np.array(words.distinct, object)[words.ids], text_starts, ".")
    finder = BigramCollocationFinder.from_words(stream)
    finder.apply_freq_filter(MIN_PHRASE_COUNT)
    finder.apply_word_filter(lambda word: not _is_telling(word))
    return [" ".join(pair) for pair in finder.above_score(BigramAssocMeasures.dice, MIN_PHRASE_DICE)]


def _cooccurrences(mentions: Mentions, names: list[str], size: int) -> Iterator[Edge]:
    """For each term t, its likeliest companions o with p(o | t), leaving out those common everywhere."""
    early = mentions[places_in_runs(mentions.rows) < TERMS_PER_TEXT]
    texts = sparse.csr_array((np.ones(len(early)), (early.rows, early.nodes)), (size, len(names)))
    counts = texts.sum(axis=0)
    pairs = (texts.T @ texts).tocoo()
    p = pairs.data / counts[pairs.row]
    lift = p * size / counts[pairs.col]
    kept = np.flatnonzero((pairs.row != pairs.col) & (pairs.data >= MIN_COUNT) & (lift >= MIN_LIFT))
    for pair in Bags(pairs.row[kept], kept, p[kept] * np.log(lift[kept])).best(COMPANIONS).ids:
        yield Edge(names[pairs.row[pair]], Relation.COOCCURS, names[pairs.col[pair]], round(p[pair], 4))
