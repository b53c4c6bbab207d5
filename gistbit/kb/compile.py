"""Turn the networkx graph into the arrays that enrich texts."""

import networkx as nx
import numpy as np

from gistbit.kb.enrich import Enricher
from gistbit.kb.graph import COOCCURS, ISA
from gistbit.kb.lexicon import Lexicon
from gistbit.kb.links import Links
from gistbit.text.bags import places_in_runs
from gistbit.text.stem import STOP_WORDS

LINKS_PER_TERM = {ISA: 5, COOCCURS: 8}


def plural(term: str) -> str:
    if term.endswith(("s", "x", "z", "ch", "sh")):
        return term + "es"
    if term.endswith("y") and term[-2:-1] not in "aeiou":
        return term[:-1] + "ies"
    return term[:-3] + "men" if term.endswith("man") and not term.endswith("human") else term + "s"


def spellings(graph: nx.DiGraph) -> dict[str, int]:
    """From each way to write a term to its node's number.

    A term's own name outranks the same spelling as another term's plural: `woods`, `physics`.
    """
    terms = {
        name: number for number, (name, node) in enumerate(graph.nodes.items()) if "concept_only" not in node
    }
    numbers = dict(terms)
    for name, number in terms.items():
        for form in (*graph.nodes[name].get("forms", ()), plural(name)):
            if form not in STOP_WORDS:
                numbers.setdefault(form, number)
    return numbers


def compile_lexicon(graph: nx.DiGraph) -> Lexicon:
    return Lexicon.build(list(graph), spellings(graph))


def _compile_links(graph: nx.DiGraph, kind: str) -> Links:
    numbers = {name: number for number, name in enumerate(graph)}
    edges = np.array(
        [
            (number, numbers[target], edge[kind])
            for number, (_, targets) in enumerate(graph.adjacency())
            for target, edge in targets.items()
            if kind in edge
        ]
    ).reshape(-1, 3)
    edges = edges[np.lexsort((-edges[:, 2], edges[:, 0]))]
    terms = edges[:, 0].astype(np.intp)
    ranks = places_in_runs(terms)
    kept = ranks < LINKS_PER_TERM[kind]
    shape = (len(numbers), LINKS_PER_TERM[kind])
    links = Links(np.zeros(shape, np.int32), np.zeros(shape, np.float32))
    links.targets[terms[kept], ranks[kept]] = edges[kept, 1]
    links.weights[terms[kept], ranks[kept]] = edges[kept, 2]
    return links


def compile_graph(graph: nx.DiGraph) -> Enricher:
    return Enricher(compile_lexicon(graph), _compile_links(graph, ISA), _compile_links(graph, COOCCURS))
