"""isA edges from Hearst's patterns: "drugs such as X and Y", "X and other drugs", "X is a drug"."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from gistbit.kb.edges import Edge, Relation
from gistbit.kb.lexicon import Mentions
from gistbit.kb.packed import PackedGraph
from gistbit.text.segment import Words
from gistbit.text.stem import STOP_WORDS
from gistbit.text.vocabulary import MISSING

MIN_COUNT = 3  # for a term that has concepts already; for a new one, a single text will do

# A text becomes a string with a letter for each noun (N), other telling word (w) and word of a pattern.
_TAGS = {"such": "s", "as": "a", "including": "i", "other": "o", "and": "&", "or": "&", ",": ",", "the": "t"}
_TAGS |= {"is": "=", "a": "1", "an": "1"}
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<concept>N),?(?:sa|i)(?P<terms>t?N(?:,t?N)*(?:,?&t?N)?)",
        r"(?P<terms>(?:N,)*N),?&ow*N*(?P<concept>N)",
        r"^t?(?P<terms>N)=1w*N*(?P<concept>N)",
    )
]


def hearst_edges(words: Words, nouns: Mentions, graph: PackedGraph) -> Iterator[Edge]:
    has_cue = np.array([word in ("such", "including", "other", "is") for word in words.distinct], bool)
    nouns = nouns[np.argsort(nouns.ends, kind="stable")]  # so that the longest at each place is kept
    listed = np.column_stack([nouns.starts, nouns.nodes, nouns.ends]).tolist()
    noun_at = {start: (node, end) for start, node, end in listed}
    counts: Counter[tuple[int, int]] = Counter()
    for row in np.unique(words.rows[has_cue[words.ids]]):
        start, end = words.rows.searchsorted([row, row + 1]).tolist()
        tags, nodes = _tagged(words, start, end, noun_at)
        for found in (found for pattern in _PATTERNS for found in pattern.finditer(tags)):
            places = [place for place in range(*found.span("terms")) if tags[place] == "N"]
            counts.update((nodes[place], nodes[found.start("concept")]) for place in places)
    explained = set(graph.edges.of(Relation.ISA).terms.tolist())
    for (term, concept), count in counts.items():
        if term not in explained or count >= MIN_COUNT:
            yield Edge(graph.names[term], Relation.ISA, graph.names[concept], count)


def _tagged(words: Words, place: int, end: int, noun_at: dict[int, tuple[int, int]]) -> tuple[str, list[int]]:
    tags, nodes = "", []
    while place < end:
        word = words.distinct[words.ids[place]]
        node, after = noun_at.get(place, (MISSING, place + 1))
        if word in _TAGS and after == place + 1:
            tags += _TAGS[word]
        else:
            tags += "N" if node != MISSING else "w" if word.isalpha() and word not in STOP_WORDS else "."
        nodes.append(node)
        place = after
    return tags, nodes
