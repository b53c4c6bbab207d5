"""Make an index: read, fit, load a new build, and only then give it the name."""

import ctypes
import gc
import platform
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from opensearchpy import OpenSearch, OpenSearchException

from gistbit import progress
from gistbit.errors import InputError, ModelError
from gistbit.files import tensors
from gistbit.ingest import bulk, columns
from gistbit.ingest.add import announce
from gistbit.ingest.columns import Source
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.spool import Spool
from gistbit.kb import builtin
from gistbit.kb.packed import PackedGraph
from gistbit.model import language
from gistbit.model.model import Model
from gistbit.progress import notices
from gistbit.settings import FitOptions
from gistbit.store import catalog, models, schema
from gistbit.store.catalog import Entry, Meta
from gistbit.store.schema import Json

if TYPE_CHECKING:
    import networkx as nx

SAMPLE = 250_000  # the cells need the most
SAMPLE_BYTES = 2**25


@dataclass(frozen=True)
class Plan:
    name: str
    text: Sequence[str]
    id: str | None
    label: str | None
    replace: bool
    shards: int
    mapping: Json
    fit: FitOptions
    knowledge: Sequence["nx.DiGraph"]

    def __post_init__(self) -> None:
        if self.shards < 1:
            raise InputError(f"An index needs at least one shard, not {self.shards}.")


def create(client: OpenSearch, plan: Plan, sources: Sequence[Source], prepare: Callable[[str], None]) -> None:
    """`prepare` gets the model's fingerprint, to ready the cluster for searches before the name moves."""
    if old := catalog.find(client, plan.name):
        catalog.check_own_name(old)
        if not plan.replace:
            raise InputError(
                f"{plan.name!r} exists. Add to it with Index({plan.name!r}).add(...), or pass replace=True."
            )
    head, first = sources[0].peek()
    if not head:
        raise InputError(f"{first.name} has no rows.")
    chosen = columns.choose(head, first.name, plan.text, plan.id, plan.label)
    given, own = _given_properties(plan.mapping), _own_graphs(client, plan, old)
    with Spool(chosen, FieldSurvey(chosen.text, dict(schema.flatten(given)))) as spool:
        spool.fill([first, *sources[1:]])
        if not spool.texts:
            raise InputError(f"No row has any text in {columns.listing(chosen.text)}.")
        chosen = _settle_ids(spool)
        model, graph, options = _fit(spool, plan.fit, own)
        # The name and the fields are in the fingerprint, so that a client notices when a field is renamed.
        data = tensors.dumps(model, "\n".join([plan.name, *chosen.text]))
        fingerprint = models.fingerprint(data)
        meta = Meta(
            plan.name,
            fingerprint,
            list(chosen.text),
            chosen.id,
            chosen.id_is_guessed,
            options.teacher,
            options.bits,
            encoder=fingerprint,
            encoder_kind=str(options.encoder),
            own_edges=graph.own_edges,
        )
        if old:
            meta = replace(meta, weight=old.meta.weight, lexical_weight=old.meta.lexical_weight)
        name = catalog.new_build(plan.name)
        try:
            build = catalog.create_build(
                client, name, meta, {**spool.survey.properties(), **given}, plan.shards
            )
            models.save(client, data, graph)
            prepare(fingerprint)
            del data, graph
            _release_memory()
            loaded = bulk.load(client, build, model, spool)
            catalog.publish(client, build, old)
        except BaseException:
            _abandon(client, plan.name, name, fingerprint)
            raise
        announce(plan.name, loaded, spool)
    _sweep(client, build, old)


def _given_properties(mapping: Json) -> Json:
    """Takes a create-index body, its `mappings`, or the properties alone."""
    for wrapper in ("mappings", "properties"):
        if isinstance(mapping, dict) and wrapper in mapping:
            if others := mapping.keys() - {wrapper}:
                raise InputError(f"A mapping may hold only properties, not {min(others)!r}.")
            mapping = mapping[wrapper]
    if not isinstance(mapping, dict) or not all(isinstance(field, dict) for field in mapping.values()):
        raise InputError('A mapping must look like {"properties": {"price": {"type": "float"}}}.')
    return mapping


def _settle_ids(spool: Spool) -> columns.Columns:
    """A column that is merely named `id` serves only if it would lose no row."""
    if not spool.columns.id_is_guessed:
        return spool.columns
    if spool.repeated_ids or spool.rows_without_id:
        notices.info(
            "Column %r has repeats or gaps, so ids are made from each row's content.", spool.columns.id
        )
        spool.use_content_ids()
        return replace(spool.columns, id=None, id_is_guessed=False)
    notices.info("Taking ids from column %r.", spool.columns.id)
    return spool.columns


def _own_graphs(client: OpenSearch, plan: Plan, old: Entry | None) -> Sequence["nx.DiGraph"]:
    """What the user taught the index that is replaced carries over, unless they give their knowledge anew."""
    from gistbit.kb.taught import own_part  # networkx

    graphs = plan.knowledge
    if old and (count := old.meta.own_edges):
        if graphs:
            notices.info(
                "The given knowledge replaces the %s edges of yours that %r has.", f"{count:,}", plan.name
            )
        else:
            try:
                graphs = [own_part(models.load_graph(client, old.meta.model))]
                notices.info("Keeping the %s edges of yours that %r has.", f"{count:,}", plan.name)
            except ModelError:
                notices.warning("The edges of yours that %r had are damaged. Import them again.", plan.name)
    return graphs


def _fit(
    spool: Spool, options: FitOptions, own: Sequence["nx.DiGraph"]
) -> tuple[Model, PackedGraph, FitOptions]:
    with progress.step("Preparing the fit"):
        from gistbit.kb.taught import teach
        from gistbit.model.fit import fit  # torch: nothing but a fit may import it

        sample = spool.sample(SAMPLE, SAMPLE_BYTES, options.seed)
        texts, labels = [record.text for record in sample], [record.label for record in sample]
        options, graph = language.suited(texts, options, builtin.builtin_graph())
    model, graph = fit(texts, labels, spool.texts, options, teach(graph, own))
    return model, graph, options


def _release_memory() -> None:
    """glibc would keep the gigabyte that the fit has freed, just when the load's workers need room."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _abandon(client: OpenSearch, name: str, build: str, model: str) -> None:
    """If the cluster is gone, the next run sweeps up. If only the swap's reply was lost, the build stays."""
    with suppress(OpenSearchException):
        if not client.indices.exists_alias(index=build, name=name):
            catalog.remove(client, {build: model})


def _sweep(client: OpenSearch, build: Entry, old: Entry | None) -> None:
    """Remove the old build's model, and what killed runs left behind."""
    stale = {
        name: model
        for name, model in catalog.unpublished(client, build.meta.name).items()
        if name < build.build
    }
    catalog.remove(client, stale | ({old.build: old.meta.model} if old else {}))
