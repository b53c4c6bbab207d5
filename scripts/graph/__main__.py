"""Rebuild the built-in graph, gistbit/kb/data/graph.safetensors.xz. See README.md beside this file."""

import lzma
import sys
import tempfile
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path

import networkx as nx

from gistbit.files import tensors
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.graph import add_edges, pack
from gistbit.kb.packed import Source
from gistbit.kb.plurals import plural
from gistbit.text.segment import split
from gistbit.text.stem import STOP_WORDS
from scripts.graph import merge, written
from scripts.graph.models import tokenizer
from scripts.graph.probing import guess_peers
from scripts.graph.senses import Sense
from scripts.graph.topics import find_topics
from scripts.graph.wordnet import Concepts, WordNet, defining_terms, senses_of, synonyms

OUTPUT = Path(__file__).parents[2] / "gistbit/kb/data/graph.safetensors.xz"
PEERS = 4
MIN_PEER = 0.015
MEMBER_DECAY = 0.6  # each concept of a sense weighs this much of the one before
NAME_FREQUENCY = 3  # in a million words, for a listed word that the language model's vocabulary lacks


def frequencies() -> dict[str, float]:
    """The language model's vocabulary is in order of frequency, and Zipf's law does the rest."""
    vocabulary = tokenizer().vocab
    words = [word for word in sorted(vocabulary, key=vocabulary.get) if word.isascii() and word.isalpha()]
    return {word: round(1e5 / rank) for rank, word in enumerate((word for word in words if len(word) > 1), 2)}


def find_senses(wordnet: WordNet, listed: list[written.Entry], common: set[str]) -> dict[str, list[Sense]]:
    nouns = wordnet.nouns()
    probed = [term for term in nouns if term in common or sum(wordnet.usage(term).values()) >= 2.5]
    concepts = Concepts(wordnet, probed)
    from_lists = written.senses(listed, wordnet.is_person, concepts.guess)
    found = {term: senses_of(wordnet, concepts, term) for term in sorted({*nouns, *from_lists})}
    found = {term: own for term, own in found.items() if own and (term not in from_lists or len(term) > 2)}
    senses = merge.merged(wordnet, found, set(nouns), from_lists)
    singular = cache(wordnet.singular)
    defining_terms(senses, singular)
    asked = [(term, sense) for term in probed for sense in senses.get(term, ()) if sense.weight > 0.25]
    asked = [(term, sense) for term, sense in asked if sense.source is Source.WORDNET]
    answers = guess_peers([(term, sense.concepts[0]) for term, sense in asked], singular)
    for (term, sense), guesses in zip(asked, answers, strict=True):
        # The model offers `others` and `etc` too. A true peer shares a concept with the term.
        peers = [
            (peer, p)
            for peer, p in guesses.most_common()
            if peer != term and p >= MIN_PEER
            if any(set(sense.concepts) & set(other.concepts) for other in senses.get(peer, ()))
        ]
        sense.peers = dict(peers[:PEERS])
    for term, own in senses.items():
        if len(own) == 1 and own[0].source is Source.WORDNET and term not in common:
            own[0].description = ""
    return senses


def edges(term: str, sense: Sense, label: str) -> Iterator[tuple[Edge, Source]]:
    shares = [MEMBER_DECAY**rank for rank in range(len(sense.concepts))]
    for concept, share in zip(sense.concepts, shares, strict=True):
        yield (
            Edge(term, Relation.ISA, concept, _short(sense.weight * share / sum(shares)), label),
            sense.source,
        )
    total = sum(sense.related.values()) + sum(sense.peers.values())
    for others, source in ((sense.related, sense.source), (sense.peers, Source.PROBED)):
        for other, weight in others.items():
            yield Edge(term, Relation.COOCCURS, other, _short(weight / total), label), source


def _short(weight: float) -> float:
    return float(f"{weight:.2g}")


def labelled(senses: dict[str, list[Sense]]) -> Iterator[tuple[str, Sense, str]]:
    """Each sense goes by its first concept that no likelier sense of the term goes by."""
    for term, own in senses.items():
        labels: set[str] = set()
        for sense in own:
            if label := next((concept for concept in sense.concepts if concept not in labels), None):
                labels.add(label)
                yield term, sense, label


def add_words(
    graph: nx.MultiDiGraph, wordnet: WordNet, terms: Collection[str], common: Collection[str]
) -> None:
    """Irregular plurals, and the words that are no nouns: they give context, and are never corrected."""
    spelled = set(map(plural, terms))
    for form, term in wordnet.irregular_plurals().items():
        if term in terms and form not in STOP_WORDS and form != term:
            graph.nodes[term].setdefault("forms", []).append(form)
            spelled.add(form)
    graph.add_nodes_from(sorted({*wordnet.other_words(), *common} - spelled))
    for name, node in graph.nodes.items():
        # A name that no source has a concept for is still a term.
        is_word = len(name) > 2 and " " not in name and name not in spelled
        is_term = name in terms or (is_word and not wordnet.readings(name))
        node.update(is_known=True, is_term=is_term and name not in STOP_WORDS)


def add_topics(graph: nx.MultiDiGraph, senses: dict[str, list[Sense]], listed: list[written.Entry]) -> None:
    wanted = {concept for _, sense, _ in labelled(senses) for concept in sense.concepts}
    wanted |= {other for entry in listed for other in entry.related}
    words = [name for name, frequency in graph.nodes(data="frequency") if frequency or name in wanted]
    of_word, of_sense = find_topics([word for word in words if word not in STOP_WORDS], senses)
    nx.set_node_attributes(graph, of_word, "topic")
    for term, sense, label in labelled(senses):
        for edge in graph[term][label].values():
            if sense.description and (edge["relation"], edge["sense"]) == (Relation.ISA, label):
                edge["topic"] = of_sense[sense.description]


def build(wordnet: WordNet) -> nx.MultiDiGraph:
    listed, frequency = written.entries(), frequencies()
    senses = find_senses(wordnet, listed, set(frequency))
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(senses)
    for term, sense, label in labelled(senses):
        for edge, source in edges(term, sense, label):
            add_edges(graph, [edge], source)
    add_edges(graph, written.synonyms(listed), Source.MODEL_WRITTEN)
    add_edges(graph, synonyms(wordnet, senses, set(frequency)), Source.WORDNET)
    add_words(graph, wordnet, senses, frequency)
    in_lists = {word for entry in listed for name in (*entry.shares, *entry.related) for word in split(name)}
    for name, node in graph.nodes.items():
        known = max(frequency.get(name, 0), frequency.get(plural(name), 0) // 2 * (name in senses))
        node["frequency"] = known or NAME_FREQUENCY * (name in in_lists)
    add_topics(graph, senses, listed)
    return graph


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        packed = pack(build(WordNet.read(Path(sys.argv[1]), Path(scratch))))
    OUTPUT.write_bytes(lzma.compress(tensors.dumps(packed)))
    print(
        f"{packed.nodes.is_term.sum():,} terms, {len(packed.edges):,} edges, {OUTPUT.stat().st_size:,} bytes"
    )
