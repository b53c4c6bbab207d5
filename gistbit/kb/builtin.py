"""The graph that ships in the package. scripts/graph rebuilds it."""

import functools
import lzma
from contextlib import suppress
from pathlib import Path

from xxhash import xxh3_64

from gistbit import progress, settings
from gistbit.files import cache, tensors
from gistbit.kb.enrich import Enricher
from gistbit.kb.packed import PackedGraph

DATA = Path(__file__).with_name("data") / "graph.safetensors.xz"
_FOLDER = "graphs"


def builtin_graph() -> PackedGraph:
    return tensors.loads(PackedGraph, lzma.decompress(DATA.read_bytes()))


@functools.cache
def builtin_enricher() -> Enricher:
    """Compiling takes seconds, so the result is kept on disk."""
    name = _cache_name()
    if enricher := cache.recall(Enricher, _FOLDER, name):
        return enricher
    from gistbit.kb.compile import compile_graph  # networkx, which a search must not import

    with progress.step("Compiling the built-in graph (once)"):
        enricher = compile_graph(builtin_graph())
    with suppress(OSError):
        for outdated in settings.private_folder(_FOLDER).glob("*.safetensors"):
            outdated.unlink()
    return cache.keep(enricher, _FOLDER, name)


def _cache_name() -> str:
    """For the graph and for the code that compiles it."""
    digest = xxh3_64(DATA.read_bytes())
    for package in ("kb", "text"):
        for source in sorted((DATA.parents[2] / package).glob("*.py")):
            digest.update(source.read_bytes())
    return f"{digest.hexdigest()}.safetensors"
