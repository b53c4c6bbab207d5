"""Add documents to an index, with the model that it has."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import orjson
from opensearchpy import OpenSearch

from gistbit.errors import ClusterError, InputError
from gistbit.ingest import load
from gistbit.ingest.columns import Columns, Source
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.load import Loaded
from gistbit.ingest.records import to_json
from gistbit.ingest.spool import Spool
from gistbit.ingest.sync import Sync
from gistbit.model import language
from gistbit.model.model import Model
from gistbit.settings import ENGLISH_TEACHER
from gistbit.store import catalog, mapping, members, schema
from gistbit.store.entry import Entry
from gistbit.store.failures import reason
from gistbit.store.members import Member


def add(
    client: OpenSearch,
    entry: Entry,
    model: Model,
    sources: Sequence[Source],
    id: str | None,
    rejects: Path | None,
) -> Loaded:
    meta, member = entry.meta, _writable(client, entry)
    columns = Columns(meta.text, id or meta.id, id_is_guessed=meta.id_is_guessed and not id)
    with Spool(columns, FieldSurvey(meta.text, entry.fields), rejects) as spool:
        spool.fill(sources)
        if meta.teacher == ENGLISH_TEACHER and spool.texts:
            language.warn_of_foreign([record.text for record in spool.sample(300, 2**20, 0)], model)
        if columns.id_is_guessed:
            _refuse_to_overwrite(client, entry, spool)
        if not meta.is_attached and (properties := spool.survey.properties()):
            nested = {path: field for path, field in entry.fields.items() if field.get("type") == "nested"}
            client.indices.put_mapping(
                index=entry.build, body={"properties": schema.unflatten(nested | properties)}
            )
        loaded = load.load(client, entry.name, member, replace(meta, next=None), model, spool)
        client.indices.refresh(index=entry.name)
        # A pipeline may have changed texts, and a refit that ended meanwhile has not seen them all.
        if (now := catalog.current(client, meta)).model != meta.model or member.has_pipeline:
            Sync(client, now).catch_up()
        load.announce(entry.name, loaded, spool)
        spool.raise_rejected()
    return loaded


def _writable(client: OpenSearch, entry: Entry) -> Member:
    found = members.of(client, entry.meta)
    named = [member for member in found if member.index in entry.indexes]
    if not (member := members.write_index(named, entry.name)):
        raise InputError(
            f"{entry.name!r} is attached, and has no one index that takes writes. "
            "Name that index, or end the attachment with `gistbit delete`."
        )
    if obstacle := member.obstacle:
        raise InputError(f"{member.index!r} {obstacle}.")
    mapping.welcome(client, entry.meta, member, found)
    return member


def _refuse_to_overwrite(client: OpenSearch, entry: Entry, spool: Spool) -> None:
    """Two files that each count from 1 must not replace each other just because a column is named `id`."""
    remedy = f"Nothing was written. To let the later row replace the earlier, give --id {entry.meta.id}."
    if repeats := spool.repeated_ids:
        raise InputError(f"{repeats:,} rows repeat an earlier row's id. {remedy}")
    for records in spool.batches():
        ids = {"ids": [record.id for record in records]}
        stored = client.mget(index=entry.build, body=ids, _source_excludes=schema.OBJECT)["docs"]
        for record, document in zip(records, stored, strict=True):
            if "error" in document:
                raise ClusterError(
                    f"{entry.name!r} cannot be read, so nothing was written: {reason(document)}"
                )
            # Both go through one parser, which rounds huge integers alike.
            if document.get("found") and orjson.loads(to_json(document["_source"])) != orjson.loads(
                record.source
            ):
                raise InputError(
                    f"The id {record.id!r} belongs to a different document in {entry.name!r}. {remedy}"
                )
