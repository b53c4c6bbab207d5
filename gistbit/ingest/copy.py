"""The documents of an index that cannot be attached to, as rows for a new one."""

from collections.abc import Iterator
from dataclasses import replace

from opensearchpy import OpenSearch

from gistbit.errors import InputError, NotFoundError
from gistbit.ingest import changes
from gistbit.ingest.columns import OPENSEARCH_ID
from gistbit.ingest.kinds import KEYWORD, NUMBER_TYPES
from gistbit.store import catalog, checkpoints, members, schema
from gistbit.store.schema import Json

PASSES = 3  # a document that is written again before its turn is in the next
# These need nothing of an index's settings. Other fields, such as texts, are mapped by their values.
_TYPES = NUMBER_TYPES | {
    *("keyword", "boolean", "date", "date_nanos", "unsigned_long", "ip", "binary", "geo_point", "geo_shape"),
    *("object", "nested", "flat_object"),
    *(f"{kind}_range" for kind in ("integer", "long", "float", "double", "date", "ip")),
}
_PARAMETERS = (
    *("type", "enabled", "format", "locale", "scaling_factor", "orientation", "null_value"),
    *("ignore_above", "ignore_malformed", "include_in_parent", "include_in_root"),
)


def types(client: OpenSearch, name: str) -> dict[str, Json]:
    """The mappings that a copy keeps, by dotted path: those on which all of NAME's indexes agree."""
    found: dict[str, list[Json]] = {}
    for mapping in catalog.mappings(client, name).values():
        for path, field in _users_fields(mapping):
            kept = {key: field[key] for key in _PARAMETERS if key in field}
            found.setdefault(path, []).append(KEYWORD | kept if kept.get("type") == "keyword" else kept)
    return {
        path: first
        for path, (first, *others) in found.items()
        if first.get("type") in _TYPES and all(other == first for other in others)
    }


def _users_fields(mapping: Json) -> Iterator[tuple[str, Json]]:
    fields = dict(schema.flatten(mapping.get("properties", {})))
    for path, field in fields.items():
        if not schema.is_ours(path) and schema.holds_fields(fields.get(path.rpartition(".")[0], {})):
            yield path, field


def rows(client: OpenSearch, name: str) -> Iterator[Json]:
    """Ids are kept. Where NAME has several indexes, each starts with its index's name."""
    # With no meta, an alias's filter always holds: a sync may leave it out, and a copy must not.
    found = [replace(member, meta=None) for member in members.resolve(client, name, attached={})]
    if not found:
        raise NotFoundError(f"There is no index named {name!r} to copy.")
    for member in found:
        if member.is_closed or member.source.get("enabled") is False:
            raise InputError(f"{member.index!r} {'is closed' if member.is_closed else member.harm}.")
        if "search_routing" in member.aliases.get(name, {}):
            raise InputError(f"{name!r} shows only some shards of {member.index!r}. Name that index.")
    read: dict[str, int] = {}
    for _ in range(PASSES):
        changes.refresh(client, shards := checkpoints.shards(client, name, found))
        for shard in shards:
            prefix = f"{shard.member.index}/" if len(found) > 1 else ""
            unread = checkpoints.joined([(read.get(shard.key, 0), shard.end)])
            for page in changes.pages(client, shard, unread):
                _check_ids(client, page)
                for hit in page.hits:
                    yield {OPENSEARCH_ID: prefix + hit["_id"], **schema.users_part(hit["_source"])}
            read[shard.key] = shard.end


def _check_ids(client: OpenSearch, page: changes.Page) -> None:
    index, routed = page.shard.member.index, [hit["_id"] for hit in page.hits if "_routing" in hit]
    if not routed:
        return
    body, params = {"query": {"ids": {"values": routed}}, "size": 0}, members.as_stored([page.shard.member])
    if client.search(index=index, body=body, params=params)["hits"]["total"]["value"] > len(routed):
        raise InputError(f"{index!r} has one id under several routings, so a copy would lose documents.")
