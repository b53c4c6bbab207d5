"""Find, publish and remove gistbit's indexes. NAME is an alias of one index, a build."""

import secrets
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

import opensearchpy
from opensearchpy import OpenSearch

from gistbit.errors import ClusterError, InputError, ModelError, NotFoundError
from gistbit.settings import EVEN_WEIGHT, EncoderKind
from gistbit.store import models, schema
from gistbit.store.schema import Json


@dataclass(frozen=True)
class Meta:
    """What a build says of itself, in its mapping's `_meta.gistbit`."""

    name: str
    model: str
    text: list[str]
    id: str | None
    id_is_guessed: bool
    teacher: str | None
    bits: int
    encoder: str = ""  # names the codes: the model as it was fitted, before any knowledge was imported
    encoder_kind: str = EncoderKind.FAST
    own_edges: int = 0
    weight: float = EVEN_WEIGHT  # of the code in `hybrid`
    lexical_weight: float = EVEN_WEIGHT  # the same, beside the user's own query
    version: int = schema.VERSION

    @property
    def searched(self) -> list[str]:
        """The text columns as OpenSearch names them: `Order No.` loses its dot."""
        return [column.rstrip(".") for column in self.text]


@dataclass(frozen=True)
class Entry:
    name: str  # as asked for: NAME, or the user's own alias of the build
    build: str
    meta: Meta
    fields: dict[str, Json]


def read_meta(mappings: Json) -> Meta | None:
    meta = mappings.get("_meta", {}).get(schema.OBJECT)
    if meta and meta["version"] > schema.VERSION:
        raise ModelError(
            f"{meta['name']!r} was made by a newer gistbit (format {meta['version']}): upgrade gistbit."
        )
    return Meta(**meta) if meta else None


def find(client: OpenSearch, name: str) -> Entry | None:
    """None if the name is free. An error if it names something that is not ours."""
    return _find(client, schema.check_name(name))


def of_build(client: OpenSearch, build: str) -> Entry:
    if entry := _find(client, build):
        return entry
    raise NotFoundError("The index was replaced or deleted just now. Try again.")


def _find(client: OpenSearch, name: str) -> Entry | None:
    try:
        found = client.indices.get_mapping(index=name)
    except opensearchpy.NotFoundError as error:
        if error.error == "index_not_found_exception":
            return None
        raise
    if not isinstance(found, dict) or not all(isinstance(index, dict) for index in found.values()):
        raise ClusterError("The server does not answer like OpenSearch: check the URL.")
    if len(found) == 1:
        ((build, index),) = found.items()
        if meta := read_meta(index.get("mappings", {})):
            return Entry(name, build, meta, dict(schema.flatten(index["mappings"]["properties"])))
    raise InputError(
        f"{name!r} exists, but gistbit did not make it, and leaves it alone. Choose another name."
    )


def require(client: OpenSearch, name: str) -> Entry:
    if entry := find(client, name):
        return entry
    raise NotFoundError(
        f"There is no index named {name!r}. `gistbit status` lists them; `gistbit index` makes one."
    )


def _builds(client: OpenSearch, pattern: str) -> dict[str, Json]:
    path = f"*.mappings._meta.{schema.OBJECT}"
    found = client.indices.get_mapping(index=pattern, filter_path=path, expand_wildcards="all")
    return {build: index["mappings"]["_meta"][schema.OBJECT] for build, index in found.items()}


def names(client: OpenSearch) -> list[str]:
    built = {meta["name"] for meta in _builds(client, f"{schema.PREFIX}*").values()}
    return sorted(name for name in built if client.indices.exists_alias(name=name))


def new_build(name: str) -> str:
    """Sorts by time. It does not start with NAME, so a search of `NAME*` never sees a half-loaded build."""
    return f"{schema.PREFIX}{name}-{time.strftime('%Y%m%d%H%M%S', time.gmtime())}-{secrets.token_hex(3)}"


def create_build(client: OpenSearch, build: str, meta: Meta, properties: Json, shards: int) -> Entry:
    settings = {
        "number_of_shards": shards,
        "auto_expand_replicas": "0-1",
        "refresh_interval": -1,
        "analysis": schema.analysis(len(meta.text)),
    }
    properties = {**properties, schema.OBJECT: schema.own_mapping(meta.encoder)}
    fields = dict(schema.flatten(properties))
    # A cell's codes lie together and are scored in half the time. OpenSearch 2 sorts no nested fields.
    if all(field.get("type") != "nested" for field in fields.values()):
        settings["sort.field"] = schema.CELL
    mappings = {"_meta": {schema.OBJECT: asdict(meta)}, "properties": properties}
    client.indices.create(index=build, body={"settings": settings, "mappings": mappings})
    return Entry(build, build, meta, fields)


def publish(client: OpenSearch, build: Entry, old: Entry | None) -> None:
    """In one atomic step, point NAME and every other alias of the old build at the new, and drop the old."""
    name = build.meta.name
    client.indices.put_settings(index=build.build, body={"refresh_interval": None})
    client.indices.refresh(index=build.build)
    current = find(client, name)
    if (current and current.build) != (old and old.build) or build.build not in _builds(client, build.build):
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
    client.indices.update_aliases(body={"actions": actions})


def change_meta(client: OpenSearch, entry: Entry, meta: Meta) -> None:
    if require(client, entry.name).meta != entry.meta:
        raise ClusterError(
            f"Another run changed {entry.name!r} meanwhile, so this one was dropped. Run it again."
        )
    others = client.indices.get_mapping(index=entry.build)[entry.build]["mappings"]["_meta"]
    client.indices.put_mapping(index=entry.build, body={"_meta": {**others, schema.OBJECT: asdict(meta)}})


def set_weight(client: OpenSearch, name: str, weight: float, lexical: bool) -> None:
    entry = require(client, name)
    meta = replace(entry.meta, lexical_weight=weight) if lexical else replace(entry.meta, weight=weight)
    change_meta(client, entry, meta)


def unpublished(client: OpenSearch, name: str) -> dict[str, str]:
    """NAME's builds that have no alias, with their models: runs that were killed, or still load."""
    pattern = f"{schema.PREFIX}{name}-*"
    aliased = client.indices.get_alias(index=pattern, filter_path="*.aliases.*", expand_wildcards="all")
    builds = _builds(client, pattern).items()
    return {
        build: meta["model"]
        for build, meta in builds
        if meta["name"] == name and not aliased.get(build, {}).get("aliases")
    }


def remove(client: OpenSearch, builds: dict[str, str]) -> None:
    """Delete builds, and those of their models that no other index names."""
    for build in builds:
        client.indices.delete(index=build, ignore_unavailable=True)
    remove_models(client, set(builds.values()))


def remove_models(client: OpenSearch, fingerprints: set[str]) -> None:
    """Delete those that no index names."""
    with suppress(opensearchpy.AuthorizationException):  # who may not see every index cannot know
        for model in fingerprints - {meta["model"] for meta in _builds(client, "*").values()}:
            models.delete(client, model)


def delete(client: OpenSearch, name: str) -> None:
    builds = unpublished(client, schema.check_name(name))
    if entry := find(client, name) if builds else require(client, name):
        check_own_name(entry)
        builds[entry.build] = entry.meta.model
    remove(client, builds)


def check_own_name(entry: Entry) -> None:
    """An alias may show a part of an index, and must not be a way to destroy the whole."""
    if entry.name != entry.meta.name:
        raise InputError(
            f"{entry.name!r} is another name for {entry.meta.name!r}. Use that name to change or delete it."
        )
