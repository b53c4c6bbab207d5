"""The indexes that a name, an alias, a data stream, a wildcard or a list stands for, and which are ours."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from opensearchpy import NotFoundError, OpenSearch, RequestError, TransportError

from gistbit.errors import ModelError
from gistbit.store import attachments, schema
from gistbit.store.meta import Meta, of_build
from gistbit.store.schema import Json

_SETTINGS = (
    "number_of_shards",  # so that an index with none of the others is listed too
    *("default_pipeline", "final_pipeline", "gc_deletes", "max_result_window", "replication.type"),
    *("uuid", "max_rescore_window", "search.default_pipeline", "mapping.total_fields.limit"),
    *("blocks", "verified_before_close", "append_only.enabled", "derived_source.enabled"),
)
_WANTED = (
    *("*.aliases", "*.data_stream", "*.mappings._source", f"*.mappings._meta.{schema.OBJECT}"),
    f"*.mappings.properties.{schema.OBJECT}.properties.{schema.code_key('*')}",
    *(f"*.settings.index.{name}" for name in _SETTINGS),
)
DISK_BLOCK = "read_only_allow_delete"  # which OpenSearch sets when a disk is nearly full
_BLOCKS = ("write", "read_only", DISK_BLOCK)


@dataclass(frozen=True)
class Member:
    index: str
    meta: Meta | None  # None if it is not ours
    aliases: dict[str, Json]
    stream: str | None
    code_types: dict[str, str]  # how each code's field is mapped
    source: Json  # the mapping of `_source`
    settings: Json

    def setting(self, path: str, default: str = "") -> str:
        return str(next(iter(schema.values_at(self.settings, path)), default))

    def answers_to(self, name: str) -> bool:
        return any(matches(name, own) for own in (self.index, self.stream or "", *self.aliases))

    @property
    def has_pipeline(self) -> bool:
        return self.has_final_pipeline or self.setting("default_pipeline", "_none") != "_none"

    @cached_property
    def has_final_pipeline(self) -> bool:
        """Which no request can skip."""
        return self.setting("final_pipeline", "_none") != "_none"

    @property
    def is_ours(self) -> bool:
        return bool(self.meta and self.meta.fits)

    @property
    def code_keys(self) -> list[str]:
        return [key for key, kind in self.code_types.items() if kind == "binary"]

    @property
    def is_mapped(self) -> bool:
        return self.meta is not None and all(fit.code_key in self.code_keys for fit in self.meta.fits)

    @property
    def max_page(self) -> int:
        return int(self.setting("max_result_window", "10000"))

    @property
    def is_closed(self) -> bool:
        return self.setting("verified_before_close") == "true"

    @property
    def block(self) -> str | None:
        return next((block for block in _BLOCKS if self.setting(f"blocks.{block}") == "true"), None)

    @property
    def harm(self) -> str | None:
        """What writing its documents again would do."""
        if self.source.get("enabled") is False:
            return "keeps no _source, so its documents cannot be read back"
        if self.source.keys() & {"includes", "excludes"} or self.setting("derived_source.enabled") == "true":
            return "does not keep all of a document in _source, so a rewrite would lose the rest"
        if len(self.code_keys) < len(self.code_types) and self.is_ours:
            return f"has mapped a copy of our object as text (reindex it without {schema.OBJECT!r})"
        if self.setting("append_only.enabled") == "true":
            return "is append-only"
        if self.has_final_pipeline and self.meta and not (self.meta.may_raise_versions or self.stream):
            return (
                "has a final pipeline. Only an update skips that, and an update adds one to _version, which "
                "breaks writers that give external versions. If you have none, add --raise-versions"
            )
        return None

    @property
    def obstacle(self) -> str | None:
        """Why its documents cannot get codes now."""
        if self.is_closed:
            return "is closed"
        if self.block:
            return f"is read-only (index.blocks.{self.block})"
        return self.harm


def matches(pattern: str, name: str) -> bool:
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), name) is not None


def resolve(
    client: OpenSearch,
    expression: str,
    wildcards: str = "open,closed",
    timeout: float | None = None,
    attached: Mapping[str, Meta] | None = None,
) -> list[Member]:
    """None at all for an expression that the cluster cannot read.

    A caller who has just read the attachments, or needs none, passes them as `attached`.
    """
    if expression.startswith("_") and expression != "_all":  # it would name another endpoint
        return []
    try:
        found = client.indices.get(
            index=expression,
            expand_wildcards=wildcards,
            ignore_unavailable=True,
            filter_path=",".join(_WANTED),
            request_timeout=timeout,
        )
    except (RequestError, NotFoundError):
        return []
    members = [_member(index, about) for index, about in sorted(found.items())]
    metas = (_attachments(client, members) if attached is None else attached).values()
    return [  # an index that two attachments name belongs to the older
        replace(member, meta=member.meta or next((one for one in metas if member.answers_to(one.name)), None))
        for member in members
    ]


def _attachments(client: OpenSearch, members: list[Member]) -> Mapping[str, Meta]:
    if all(member.meta for member in members):
        return {}
    try:
        return attachments.read(client)
    except (TransportError, ModelError):
        if any(member.code_types for member in members):
            raise
        return {}  # a fault of our own index must not get in the way of those that show no sign of us


def of(client: OpenSearch, meta: Meta) -> list[Member]:
    """Those that this meta's model serves."""
    found = resolve(client, meta.name)
    return [replace(one, meta=meta) for one in found if one.meta and one.meta.name == meta.name]


def as_stored(members: Iterable[Member]) -> dict[str, str]:
    """The parameters of a search that must see documents as they are. A search pipeline may change them."""
    has_pipeline = any(member.setting("search.default_pipeline") for member in members)
    return {"search_pipeline": "_none"} if has_pipeline else {}


def _member(index: str, about: Json) -> Member:
    mappings = about.get("mappings", {})
    codes = mappings.get("properties", {}).get(schema.OBJECT, {}).get("properties", {})
    return Member(
        index,
        of_build(mappings),
        about.get("aliases", {}),
        about.get("data_stream"),
        {key: field.get("type", "object") for key, field in codes.items()},
        mappings.get("_source", {}),
        about["settings"]["index"],
    )


def write_index(members: list[Member], name: str) -> Member | None:
    """The one that a write to this name goes to."""
    marked = [member for member in members if member.aliases.get(name, {}).get("is_write_index")]
    newest = [member for member in members if member.stream == name][-1:]
    return next(iter(marked or newest or (members if len(members) == 1 and "*" not in name else [])), None)
