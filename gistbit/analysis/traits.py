"""What sets each group of texts apart: its concepts, its words and its typical texts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import log

import numpy as np

from gistbit.hashing.codes import Codes, signs
from gistbit.kb.enrich import Enricher
from gistbit.text.bags import Bags, places_in_runs
from gistbit.text.segment import split
from gistbit.text.stem import stem

TYPICAL = 3
CANDIDATES = 50
ALIKE = 0.5  # of two texts' words
LIFT = 2.5  # times as often as in the other groups, which keeps out any language's stop words
CONCEPTS_PER_TERM = 2
ONE_TERM = 0.5  # of a concept's mentions


def marks(
    groups: Sequence[Sequence[Iterable[str]]], sizes: Sequence[int], count: int, least: float
) -> list[dict[str, float]]:
    """The items that most mark each group: by p · log(p / q), for the shares p of its texts and q of all.

    A group is a sample of texts, of `sizes` in all. An item must be in the `least` share of them.
    """
    shares = []
    for texts in groups:
        counts = Counter(item for text in texts for item in dict.fromkeys(text))
        shares.append({item: n / len(texts) for item, n in counts.items() if n > 1 or len(texts) == 1})
    overall: dict[str, float] = {}
    for own, size in zip(shares, sizes, strict=True):
        for item, p in own.items():
            overall[item] = overall.get(item, 0) + p * size / sum(sizes)
    found = []
    for own, size in zip(shares, sizes, strict=True):
        part, scores = size / sum(sizes), {}
        for item, p in own.items():
            if p >= least and p * (1 - part) >= LIFT * (overall[item] - p * part) - 1e-9:
                scores[item] = p * log(p / overall[item]) if part < 1 else p
        found.append(dict(sorted(scores.items(), key=lambda pair: -pair[1])[:count]))
    return found


def shared_concepts(texts: Sequence[str], enricher: Enricher) -> list[list[str]]:
    """For each text, those that several of the group's terms have.

    A concept of one term says no more than the term, and may be of its wrong sense: `song` for `track`.
    """
    enriched = enricher.enrich(texts)
    concepts = enriched.concepts[places_in_runs(enriched.concepts.rows) < CONCEPTS_PER_TERM]
    terms = Bags(
        concepts.ids.astype(np.intp), enriched.mentions.nodes[concepts.rows], np.ones(len(concepts.ids))
    )
    leading = terms.merged().best(1)
    shared = leading.rows[leading.weights <= ONE_TERM * np.bincount(terms.rows)[leading.rows]]
    return enricher.named(
        concepts[np.isin(concepts.ids, shared)].gathered(enriched.mentions.rows), len(texts)
    )


def respelled(texts: Sequence[list[str]]) -> list[list[str]]:
    """With the commonest spelling of each stem."""
    words = [word for word, _ in Counter(word for text in texts for word in text).most_common()]
    stems = dict(zip(words, stem(words), strict=True))
    usual = {root: word for word, root in reversed(stems.items())}
    return [[usual[stems[word]] for word in text] for text in texts]


def typical(texts: Sequence[str], codes: Codes) -> list[str]:
    """Those nearest to the mean code. Near copies of one that is taken come last."""
    vectors = signs(codes)
    order = np.argsort(-(vectors @ vectors.mean(axis=0)), kind="stable")
    nearest = list(dict.fromkeys(texts[row] for row in order))[:CANDIDATES]
    unlike: dict[str, set[str]] = {}
    for text in nearest:
        words = set(split(text))
        if all(len(words & other) < ALIKE * len(words | other) for other in unlike.values()):
            unlike[text] = words
        if len(unlike) == TYPICAL:
            break
    return list(dict.fromkeys([*unlike, *nearest]))[:TYPICAL]
