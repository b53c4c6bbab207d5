"""Fit a model for a name, from a sample of files or of the index itself, and store it."""

import ctypes
import gc
import os
import platform
import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, TypeAlias

from opensearchpy import OpenSearch

from gistbit import progress
from gistbit.errors import InputError, ModelError
from gistbit.files import tensors
from gistbit.ingest.columns import listing
from gistbit.ingest.records import scalar
from gistbit.kb import builtin
from gistbit.kb.packed import PackedGraph
from gistbit.model import language
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.settings import FitOptions
from gistbit.store import models
from gistbit.store.entry import Entry, has_any
from gistbit.store.meta import Meta
from gistbit.store.scan import LostPage, scan
from gistbit.store.schema import Json
from gistbit.text.segment import MAX_CHARACTERS

if TYPE_CHECKING:
    import networkx as nx

SAMPLE = 250_000  # the cells need the most
SAMPLE_BYTES = 2**25
_GLANCE = 200

Prepare: TypeAlias = Callable[[Meta], None]
"""Readies the cluster for searches with a new model, before any client learns of it."""


@dataclass(frozen=True)
class Sample:
    """In random order. A label of "" is none."""

    texts: list[str]
    labels: list[str]
    corpus_size: int


@dataclass(frozen=True)
class Fitted:
    meta: Meta
    model: Model
    graph: PackedGraph
    data: bytes

    def store(self, client: OpenSearch, prepare: Prepare) -> None:
        models.save(client, self.meta.name, self.data, self.graph)
        prepare(self.meta)


def fit(sample: Sample, meta: Meta, options: FitOptions, own: Sequence["nx.DiGraph"]) -> Fitted:
    """`meta` comes back with the new model in it."""
    # Torch's threads spin while they wait. Beside a node or any other work, that slows a fit severalfold.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with progress.step("Preparing the fit, which takes up to a few minutes"):
        from gistbit.kb.taught import teach
        from gistbit.model.fit import fit  # torch: nothing but a fit may import it

        options, graph = language.suited(sample.texts, options, builtin.builtin_graph())
    model, graph = fit(sample.texts, sample.labels, sample.corpus_size, options, teach(graph, own))
    # These are in the fingerprint, so that a client notices when only a field's name has changed.
    data = tensors.dumps(model, "\n".join([meta.name, *meta.text, f"{meta.generation} {meta.is_attached}"]))
    meta = replace(
        meta,
        model=models.fingerprint(data),
        encoder=models.fingerprint(data),
        teacher=options.teacher,
        bits=options.bits,
        encoder_kind=str(options.encoder),
        own_edges=graph.own_edges,
    )
    return Fitted(meta, model, graph, data)


def release_memory() -> None:
    """glibc would keep the gigabyte that the fit has freed, just when the load's workers need room."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def own_graphs(client: OpenSearch, old: Meta | None, given: Sequence["nx.DiGraph"]) -> Sequence["nx.DiGraph"]:
    """What the user taught the old model carries over, unless they give their knowledge anew."""
    from gistbit.kb.taught import own_part  # networkx

    if not (old and (count := old.own_edges)):
        return given
    if given:
        notices.info(
            "The given knowledge replaces the %s edges of yours that %r has.", f"{count:,}", old.name
        )
        return given
    try:
        graphs = [own_part(models.load_graph(client, old.model))]
    except ModelError:
        notices.warning("The edges of yours that %r had are damaged. Import them again.", old.name)
        return []
    notices.info("Keeping the %s edges of yours that %r has.", f"{count:,}", old.name)
    return graphs


def sample_of(client: OpenSearch, entry: Entry, seed: int) -> Sample:
    """Long texts make it smaller."""
    size = SAMPLE_BYTES / fmean(map(len, glance(client, entry).texts))
    with progress.step("Reading a sample"):
        sample = drawn(client, entry, min(SAMPLE, int(size)), seed)
    if entry.meta.label and not any(sample.labels):
        raise InputError(f"No document of {entry.name!r} has one value in {entry.meta.label!r}.")
    return sample


def glance(client: OpenSearch, entry: Entry) -> Sample:
    sample = drawn(client, entry, _GLANCE, 0)
    if not (sample.texts or (sample := drawn(client, entry, SAMPLE, 0)).texts):
        raise InputError(f"No document of {entry.name!r} has text in {listing(entry.meta.text)} to fit on.")
    return sample


def drawn(client: OpenSearch, entry: Entry, size: int, seed: int, among: Sequence[Json] = ()) -> Sample:
    """About `size` texts, evenly from the documents that pass these filters."""
    meta, wanted = entry.meta, {"bool": {"filter": [has_any(entry.searched, entry.fields), *among]}}
    fields = [*meta.text, *filter(None, [meta.label])]
    total, hits = scan(client, entry.name, wanted, fields, size, seed)
    rows = []
    with suppress(LostPage):
        for source in (hit.get("_source", {}) for hit in hits):
            if text := meta.text_of(source):
                rows.append((text[:MAX_CHARACTERS], scalar(source, meta.label).strip() if meta.label else ""))
    rows.sort()
    random.Random(seed).shuffle(rows)
    corpus_size = len(rows) if total <= size else max(total, len(rows))
    return Sample([text for text, _ in rows], [label for _, label in rows], corpus_size)
