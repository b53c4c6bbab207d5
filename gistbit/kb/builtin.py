"""The graph that ships in the package. scripts/graph rebuilds it."""

import lzma
from contextlib import suppress
from functools import cache
from pathlib import Path

from xxhash import xxh3_64

from gistbit import progress, settings
from gistbit.files import tensors
from gistbit.files.output import replacing
from gistbit.kb.enrich import Enricher
from gistbit.kb.packed import PackedGraph

DATA = Path(__file__).with_name("data") / "graph.safetensors.xz"


def builtin_graph() -> PackedGraph:
    return tensors.loads(PackedGraph, lzma.decompress(DATA.read_bytes()))


@cache
def builtin_enricher() -> Enricher:
    """Compiling takes seconds, so the result is kept on disk where that is possible."""
    with suppress(OSError):
        return tensors.loads(Enricher, _cache_path().read_bytes())
    from gistbit.kb.compile import compile_graph  # networkx, which a search must not import

    with progress.step("Compiling the built-in graph (once)"):
        enricher = compile_graph(builtin_graph())
    with suppress(OSError):
        for outdated in _cache_path().parent.glob("*.safetensors"):
            outdated.unlink()
        with replacing(_cache_path()) as file:
            file.write(tensors.dumps(enricher))
    return enricher


def _cache_path() -> Path:
    """Named for the graph and for the code that compiles it."""
    digest = xxh3_64(DATA.read_bytes())
    for package in ("kb", "text"):
        for source in sorted((DATA.parents[2] / package).glob("*.py")):
            digest.update(source.read_bytes())
    return settings.private_folder("graphs") / f"{digest.hexdigest()}.safetensors"
