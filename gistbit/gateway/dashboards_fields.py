"""An index pattern's list of fields. From 3.7, Dashboards no longer fills in an empty one."""

from opensearchpy import OpenSearch

from gistbit.store import schema
from gistbit.store.entry import Entry
from gistbit.store.schema import Json

# The code by wildcard, so that the pattern outlasts a new fit.
INTERNAL = [f"{schema.OBJECT}.{key}" for key in (schema.code_key("*"), "cell", "text_hash")]

_TYPES = {
    **dict.fromkeys(("text", "match_only_text", "keyword", "wildcard", "_id", "_index"), "string"),
    **dict.fromkeys(("double", "float", "half_float", "scaled_float"), "number"),
    **dict.fromkeys(("long", "unsigned_long", "integer", "short", "byte", "token_count"), "number"),
    **dict.fromkeys(("date", "date_nanos"), "date"),
    **{same: same for same in ("boolean", "ip", "geo_point", "geo_shape", "_source")},
}
_META = ("_id", "_index", "_source")
# No mapping has it, and Discover cannot sort by it unless it is listed.
_SCORE = {
    "name": "_score",
    "type": "number",
    "count": 0,
    "scripted": False,
    "searchable": False,
    "aggregatable": False,
    "readFromDocValues": False,
}


def pattern_fields(client: OpenSearch, entry: Entry) -> list[Json]:
    found = client.field_caps(index=entry.name, fields="*", ignore_unavailable=True)["fields"]
    shown = [
        path
        for path in entry.fields
        if not schema.is_ours(path) or path in map(entry.meta.keyword, ("concepts", "related"))
    ]
    return [_SCORE] + [
        _field(path, capabilities, entry.fields)
        for path in (*_META, *sorted(shown))
        for kind, capabilities in found.get(path, {}).items()
        if kind not in ("object", "nested")
    ]


def _field(path: str, capabilities: Json, mapped: dict[str, Json]) -> Json:
    kind, aggregatable = capabilities["type"], capabilities["aggregatable"]
    field = {
        "name": path,
        "type": _TYPES.get(kind, "unknown"),
        "esTypes": [kind],
        "count": 0,
        "scripted": False,
        "searchable": capabilities["searchable"],
        "aggregatable": aggregatable,
        "readFromDocValues": aggregatable and path not in _META and kind not in ("text", "geo_shape"),
    }
    place = _place(path, mapped)
    return field | {"subType": place} if place else field


def _place(path: str, mapped: dict[str, Json]) -> Json:
    """The field that this is a sub-field of, and the innermost nested object around it."""
    parts = path.split(".")
    place = {}
    for parent in (".".join(parts[:length]) for length in range(1, len(parts))):
        if "fields" in mapped.get(parent, {}):
            place["multi"] = {"parent": parent}
        if mapped.get(parent, {}).get("type") == "nested":
            place["nested"] = {"path": parent}
    return place
