"""Make, publish and remove the indexes that are our own. NAME is an alias of one of them, a build."""

import secrets
import time
from dataclasses import asdict

from opensearchpy import OpenSearch, TransportError

from gistbit.errors import ClusterError, InputError
from gistbit.store import catalog, schema
from gistbit.store.entry import Entry
from gistbit.store.meta import Meta
from gistbit.store.schema import Json

_FIELD_LIMIT = 1_000  # OpenSearch's default, which the mapping of a copied index may fill
_SPARE_FIELDS = 50  # each refit adds one


def new_name(name: str) -> str:
    """Sorts by time. It does not start with NAME, so a search of `NAME*` never sees a half-loaded build."""
    return f"{schema.PREFIX}{name}-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


def check_ours(entry: Entry) -> None:
    """A copy of a build has its meta too, and is the user's."""
    entry.check_own_name()
    if entry.meta.is_attached or not entry.build.startswith(f"{schema.PREFIX}{entry.name}-"):
        raise InputError(
            f"gistbit did not make {entry.name!r}, and will not destroy it. "
            "`gistbit refit` renews its model, and `gistbit delete` ends an attachment."
        )


def create(client: OpenSearch, build: str, meta: Meta, properties: Json, shards: int) -> Entry:
    settings = {
        "number_of_shards": shards,
        "auto_expand_replicas": "0-1",
        "refresh_interval": -1,
        "analysis": schema.analysis(len(meta.text)),
    }
    properties = properties | meta.properties
    fields = dict(schema.flatten(properties))
    # A cell's codes lie together and are scored in half the time. OpenSearch 2 sorts no nested fields.
    if all(field.get("type") != "nested" for field in fields.values()):
        settings["sort.field"] = meta.keyword("cell")
    if len(fields) > _FIELD_LIMIT - _SPARE_FIELDS:
        settings["mapping.total_fields.limit"] = len(fields) + _SPARE_FIELDS
    mappings = {"_meta": {schema.OBJECT: asdict(meta)}, "properties": properties}
    schema.create_index(client, build, {"settings": settings, "mappings": mappings})
    return Entry.of(build, meta, {build: mappings})


def publish(client: OpenSearch, build: Entry, old: Entry | None) -> None:
    """In one atomic step, point NAME and every other alias of the old build at the new, and drop the old."""
    name = build.meta.name
    client.indices.put_settings(index=build.build, body={"refresh_interval": None})
    client.indices.refresh(index=build.build)
    current = catalog.find(client, name)
    if (current and current.indexes) != (old and old.indexes) or not catalog.built(client, build.build):
        raise ClusterError(
            f"Another run changed {name!r} while this one was loading, so this one was dropped."
        )
    aliases = client.indices.get_alias(index=old.build)[old.build]["aliases"] if old else {}
    # Only one index can be an alias's write index, so of two runs that race, one fails here.
    aliases[name] = {**aliases.get(name, {}), "is_write_index": True}
    actions: list[Json] = [
        {"add": {"index": build.build, "alias": alias, **rest}} for alias, rest in aliases.items()
    ]
    if old:
        actions.append({"remove_index": {"index": old.build}})
    try:
        client.indices.update_aliases(body={"actions": actions})
    except TransportError:
        if not is_published(client, build.build, name):  # or only the reply to a first try was lost
            raise


def is_published(client: OpenSearch, build: str, name: str) -> bool:
    return bool(client.indices.exists_alias(index=build, name=name))


def unpublished(client: OpenSearch, name: str) -> list[str]:
    """NAME's builds that have no alias: runs that were killed, or still load."""
    pattern = f"{schema.PREFIX}{name}-*"
    aliased = client.indices.get_alias(index=pattern, filter_path="*.aliases.*", expand_wildcards="all")
    return [
        build
        for build, meta in catalog.built(client, pattern).items()
        if meta.name == name and not aliased.get(build, {}).get("aliases")
    ]


def remove(client: OpenSearch, builds: list[str]) -> None:
    for build in builds:
        client.indices.delete(index=build, ignore_unavailable=True)
