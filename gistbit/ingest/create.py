"""Make an index: read, fit, load a new build, and only then give it the name."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from opensearchpy import OpenSearch, OpenSearchException

from gistbit.errors import ClusterError, InputError
from gistbit.ingest import columns, fitting, load
from gistbit.ingest.columns import Source
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.fitting import Prepare, Sample
from gistbit.ingest.spool import Spool
from gistbit.progress import notices
from gistbit.settings import FitOptions
from gistbit.store import builds, catalog, members, schema
from gistbit.store.entry import Entry
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

if TYPE_CHECKING:
    import networkx as nx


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
    rejects: Path | None

    def __post_init__(self) -> None:
        schema.check_name(self.name)
        if self.shards < 1:
            raise InputError(f"An index needs at least one shard, not {self.shards}.")


def create(client: OpenSearch, plan: Plan, sources: Sequence[Source], prepare: Prepare) -> None:
    if old := catalog.find(client, plan.name):
        builds.check_ours(old)
        if not plan.replace:
            raise InputError(
                f"{plan.name!r} exists. Add to it with Index({plan.name!r}).add(...), or pass replace=True."
            )
    head, first = sources[0].peek()
    if not head:
        raise InputError(f"{first.name} has no rows.")
    chosen = columns.choose(head, first.name, plan.text, plan.id, plan.label)
    given = {path: field for path, field in first.types.items() if path not in chosen.text}
    given |= schema.flatten(_given_properties(plan.mapping))
    own = fitting.own_graphs(client, old.meta if old else None, plan.knowledge)
    with Spool(chosen, FieldSurvey(chosen.text, given), plan.rejects) as spool:
        spool.fill([first, *sources[1:]])
        if not spool.texts:
            raise InputError(f"No row has any text in {columns.listing(chosen.text)}.")
        meta = _meta(plan, _settle_ids(spool), old)
        fitted = fitting.fit(_sample(spool, plan.fit.seed), meta, plan.fit, own)
        name, meta, model = builds.new_name(plan.name), fitted.meta, fitted.model
        properties = schema.unflatten(spool.survey.properties() | given)
        try:
            build = builds.create(client, name, meta, properties, plan.shards)
            fitted.store(client, prepare)
            del fitted
            fitting.release_memory()
            loaded = load.load(client, name, _member(client, name), meta, model, spool)
            builds.publish(client, build, old)
        except BaseException:
            _abandon(client, name, meta)
            raise
        load.announce(plan.name, loaded, spool)
        _sweep(client, build, old)
        spool.raise_rejected()


def _meta(plan: Plan, chosen: columns.Columns, old: Entry | None) -> Meta:
    meta = Meta(
        plan.name,
        text=list(chosen.text),
        id=chosen.id,
        id_is_guessed=chosen.id_is_guessed,
        label=chosen.label,
    )
    return replace(meta, weight=old.meta.weight, lexical_weight=old.meta.lexical_weight) if old else meta


def _sample(spool: Spool, seed: int) -> Sample:
    records = spool.sample(fitting.SAMPLE, fitting.SAMPLE_BYTES, seed)
    return Sample([record.text for record in records], [record.label for record in records], spool.texts)


def _member(client: OpenSearch, build: str) -> members.Member:
    for member in members.resolve(client, build):
        return member
    raise ClusterError("Another run made the index while this one was loading, so this one was dropped.")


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


def _abandon(client: OpenSearch, build: str, meta: Meta) -> None:
    """If the cluster is gone, the next run sweeps up. If only the swap's reply was lost, the build stays."""
    with suppress(OpenSearchException):
        if not builds.is_published(client, build, meta.name):
            builds.remove(client, [build])
            catalog.remove_models(client, {meta.model})


def _sweep(client: OpenSearch, build: Entry, old: Entry | None) -> None:
    """Remove the old build's model, and what killed runs left behind."""
    name = build.meta.name
    builds.remove(client, [other for other in builds.unpublished(client, name) if other < build.build])
    catalog.sweep_models(client, name, *(old.meta.models if old else ()))
