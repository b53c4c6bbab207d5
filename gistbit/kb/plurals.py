"""English plurals: the regular ones by rule, and the irregular ones from a node's `forms`."""

import numpy as np

from gistbit.kb.packed import PackedGraph


def plural(term: str) -> str:
    if term.endswith(("s", "x", "z", "ch", "sh")):
        return term + "es"
    if term.endswith("y") and term[-2:-1] not in "aeiou":
        return term[:-1] + "ies"
    return term[:-3] + "men" if term.endswith("man") and not term.endswith("human") else term + "s"


def inflections(graph: PackedGraph) -> dict[str, int]:
    """From each plural to its term. The commoner term has it: `cookies` are not of `cooky`."""
    terms = [node for node in graph.is_term.nonzero()[0].tolist() if len(graph.names[node]) > 1]
    forms, nodes = (
        [*(plural(graph.names[node]) for node in terms), *graph.forms],
        np.append(terms, graph.form_nodes),
    )
    order = np.argsort(graph.nodes.frequencies[nodes.astype(int)], kind="stable").tolist()
    return {forms[place]: int(nodes[place]) for place in order}
