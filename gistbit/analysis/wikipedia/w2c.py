"""W2C, after Mizzaro, Pavan, Scagnetto and Valenti: from a text's word pairs to articles, and up to topics.

w(a) = Σ_q (N − rank + 1) / N over the searches q, and score(m) = Σ_a w(a) / (1 + distance(a, m)).
That is divided by the root of the topic's reach, or the topic with the most below it would win every text.
"""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from opensearchpy import OpenSearch

from gistbit.analysis.features import Matrix
from gistbit.analysis.wikipedia.categories import NO_PATH
from gistbit.analysis.wikipedia.searches import sources
from gistbit.store.schema import Json
from gistbit.text.segment import is_unspaced

ARTICLES = 10  # N
MAX_PAIRS = 64  # of one text


def pairs(words: Sequence[str]) -> list[str]:
    """A lone word is searched alone."""
    found = (a + b if is_unspaced(a) and is_unspaced(b) else f"{a} {b}" for a, b in pairwise(words))
    return list(dict.fromkeys(found))[:MAX_PAIRS] or list(words)


def nearness(steps: NDArray[np.uint8]) -> Matrix:
    return np.asarray((steps != NO_PATH) / (1 + steps.astype(np.float32)))


def root_of_reach(distances: NDArray[np.uint8]) -> Matrix:
    return np.array([max(nearness(column).sum(), 1) ** 0.5 for column in distances.T], np.float32)


def scores(
    client: OpenSearch,
    index: str,
    queries: Sequence[Sequence[str]],
    numbers: Mapping[str, int],
    distances: NDArray[np.uint8],
) -> Matrix:
    """By text and topic. Each text has its own queries. `distances` are by a category's number and topic."""
    distinct = list(dict.fromkeys(chain.from_iterable(queries)))
    found = {}
    for query, articles in zip(distinct, sources(client, index, list(map(_search, distinct))), strict=True):
        found[query] = np.zeros(distances.shape[1], np.float32)
        for rank, article in enumerate(articles):
            own = [numbers[name] for name in article.get("categories", ()) if name in numbers]
            found[query] += (1 - rank / ARTICLES) * nearness(distances[own].min(axis=0, initial=NO_PATH))
    nothing = np.zeros(distances.shape[1], np.float32)
    return np.array([sum(map(found.__getitem__, own), nothing) for own in queries])


def _search(query: str) -> Json:
    """Articles with both words come first. A small wiki has few of those, so one word will do."""
    match = {"query": query, "fields": ["title^2", "text"], "type": "cross_fields"}
    return {"query": {"multi_match": match}, "size": ARTICLES, "_source": ["categories"]}
