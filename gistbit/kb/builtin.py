"""Enrichment with no index at hand."""

from functools import cache

from gistbit.kb.enrich import Enricher


@cache
def builtin_enricher() -> Enricher:
    """The built-in graph alone. It has concepts; co-occurring terms come only from a corpus."""
    from gistbit.kb.compile import compile_graph  # networkx, which a search must not import
    from gistbit.kb.graph import wordnet

    return compile_graph(wordnet().graph)
