"""Other ways to say a term: synonyms, and abbreviations with their long forms."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gistbit.kb.edges import Relation
from gistbit.kb.links import Links
from gistbit.kb.packed import PackedGraph, Source
from gistbit.text.bags import Bags
from gistbit.text.segment import segment
from gistbit.text.spelling import Speller
from gistbit.text.vocabulary import hashes

MAX_SYNONYMS = 200
MAX_GUESSED = 3  # of a term's synonyms that are not the user's


@dataclass(frozen=True)
class Synonyms:
    users: Links
    others: Links  # from the built-in graph and the corpus
    plainer: NDArray[np.int32]  # by node: its best-known synonym, if better known than itself, or MISSING

    @classmethod
    def build(cls, graph: PackedGraph, speller: Speller) -> Self:
        edges, size = graph.edges.of(Relation.SYNONYM), len(graph.names)
        # A phrase is as well known as its rarest word.
        nodes = np.union1d(edges.terms, edges.targets)
        words, fame = segment([graph.names[node] for node in nodes]), np.full(size, np.inf, np.float32)
        np.minimum.at(fame, nodes[words.rows], speller.weigh(hashes(words.distinct))[words.ids])
        by_fame = Bags(edges.terms.astype(np.intp), edges.targets, fame[edges.targets])
        is_users = edges.said_by(Source.USER)
        # A code should follow the user's one-way rule even to a rarer word.
        is_one_way = is_users & ~np.isin(edges.targets, edges.terms[is_users])
        return cls(
            Links.build(by_fame[is_users].best(MAX_SYNONYMS), size),
            Links.build(by_fame[~is_users].merged().best(MAX_GUESSED), size),
            Links.build(by_fame[is_one_way | (by_fame.weights > fame[edges.terms])].best(1), size).first(),
        )
