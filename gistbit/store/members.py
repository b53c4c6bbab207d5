"""The indexes that a name, an alias, a wildcard or a list stands for, and which of them are ours."""

from dataclasses import dataclass

from opensearchpy import NotFoundError, OpenSearch, RequestError

from gistbit.store import catalog, schema
from gistbit.store.catalog import Meta
from gistbit.store.schema import Json

_PIPELINES = ("default_pipeline", "final_pipeline")
_WANTED = (
    f"*.mappings._meta.{schema.OBJECT}",
    "*.aliases",
    "*.settings.index.uuid",  # so that an index with none of the others is listed too
    *(f"*.settings.index.{name}" for name in _PIPELINES),
)


@dataclass(frozen=True)
class Member:
    index: str
    meta: Meta | None  # None if it is not ours
    aliases: dict[str, Json]
    has_pipeline: bool
    has_final_pipeline: bool  # which no request can skip


def resolve(client: OpenSearch, expression: str, wildcards: str, timeout: float) -> list[Member]:
    """None at all for an expression that the cluster cannot read."""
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
    return [_member(index, about) for index, about in sorted(found.items())]


def _member(index: str, about: Json) -> Member:
    default, final = (about["settings"]["index"].get(name, "_none") != "_none" for name in _PIPELINES)
    meta = catalog.read_meta(about.get("mappings", {}))
    return Member(index, meta, about.get("aliases", {}), default or final, final)


def write_index(members: list[Member], name: str) -> Member | None:
    """The one that a write to this name goes to."""
    marked = [member for member in members if member.aliases.get(name, {}).get("is_write_index")]
    return next(iter(marked or (members if len(members) == 1 else [])), None)
