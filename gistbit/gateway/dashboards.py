"""An index pattern, a saved search and a dashboard, as OpenSearch Dashboards stores them."""

import json
import time
import uuid
from collections.abc import Iterable, Sequence

from opensearchpy import OpenSearch

from gistbit.errors import InputError
from gistbit.gateway.dashboards_fields import INTERNAL, pattern_fields
from gistbit.store import schema
from gistbit.store.entry import Entry
from gistbit.store.schema import Json

# Dashboards migrates an object whose version is older than its own, and refuses a newer one.
_FORMATS = {"index-pattern": "7.6.0", "search": "7.9.3", "visualization": "7.10.0", "dashboard": "7.9.3"}
_PANEL_FORMAT = "2.19.0"
_NAMESPACE = uuid.UUID("6f1d5c0e-83b4-4a57-9d21-b7e04c9a35f8")
_PATTERN_REFERENCE = "kibanaSavedObjectMeta.searchSourceJSON.index"
_EMPTY_BAR = {"query": {"query": "", "language": "kuery"}, "filter": []}
_GRID = (  # of 48 columns
    {"x": 0, "y": 0, "w": 18, "h": 17},
    {"x": 18, "y": 0, "w": 30, "h": 17},
    {"x": 0, "y": 17, "w": 48, "h": 26},
)


def saved_objects(client: OpenSearch, entry: Entry, time_field: str | None = None) -> list[Json]:
    """Each object comes after those that it refers to."""
    name, fields = entry.name, pattern_fields(client, entry)
    attributes = {
        "title": name,
        "fields": json.dumps(fields),
        "sourceFilters": json.dumps([{"value": field} for field in INTERNAL]),
    }
    period: Json = {"timeRestore": False}
    if time_field is not None:
        attributes["timeFieldName"] = _check_time_field(time_field, fields)
        period |= _whole_period(client, name, time_field)
    pattern = _object("index-pattern", name, "pattern", attributes, [])
    panels = [_concepts(entry, pattern), _related(entry, pattern), _search(entry, pattern)]
    return [pattern, *panels, _dashboard(name, panels, period)]


def ndjson(objects: Iterable[Json]) -> str:
    return "".join(f"{json.dumps(one)}\n" for one in objects)


def dashboard_id(name: str) -> str:
    return _id(name, "dashboard")


def _id(name: str, role: str) -> str:
    """The same at every run, so that an import doubles nothing, and never one that a user chose."""
    return str(uuid.uuid5(_NAMESPACE, f"{name}/{role}"))


def _check_time_field(name: str, fields: Sequence[Json]) -> str:
    dates = [
        field["name"]
        for field in fields
        if field["type"] == "date" and field["aggregatable"] and "nested" not in field.get("subType", {})
    ]
    if name not in dates:
        choice = f"Choose from {', '.join(map(repr, dates))}." if dates else "This index has none."
        raise InputError(f"{name!r} is not a date field that Dashboards can sort by. {choice}")
    return name


def _whole_period(client: OpenSearch, name: str, field: str) -> Json:
    """Or the dashboard would open on the last 15 minutes, and be empty."""
    stats = {"stats": {"field": field, "format": "strict_date_optional_time"}}
    body = {"size": 0, "aggs": {"dates": stats}}
    dates = client.search(index=name, body=body, ignore_unavailable=True)["aggregations"]["dates"]
    if not dates["count"]:
        return {}
    end = dates["max_as_string"] if dates["max"] > 1_000 * time.time() else "now"
    return {"timeRestore": True, "timeFrom": dates["min_as_string"], "timeTo": end}


def _object(kind: str, name: str, role: str, attributes: Json, references: list[Json]) -> Json:
    return {
        "type": kind,
        "id": _id(name, role),
        "attributes": attributes,
        "references": references,
        "migrationVersion": {kind: _FORMATS[kind]},
    }


def _reference(name: str, target: Json) -> Json:
    return {"name": name, "type": target["type"], "id": target["id"]}


def _titled(title: str, **search_source: object) -> Json:
    meta = {"searchSourceJSON": json.dumps(_EMPTY_BAR | search_source)}
    return {"title": title, "description": "", "version": 1, "kibanaSavedObjectMeta": meta}


def _search(entry: Entry, pattern: Json) -> Json:
    attributes = _titled(
        f"{entry.name}: documents", indexRefName=_PATTERN_REFERENCE, highlightAll=True, version=True
    )
    # With no sort of its own, Discover sorts by the pattern's time field, or else by score.
    attributes |= {"columns": [*entry.meta.text, f"{schema.OBJECT}.concepts"], "sort": [], "hits": 0}
    return _object("search", entry.name, "search", attributes, [_reference(_PATTERN_REFERENCE, pattern)])


def _concepts(entry: Entry, pattern: Json) -> Json:
    state = {
        "type": "table",
        "params": {"perPage": 10},
        "aggs": _counts(entry.meta.keyword("concepts"), "Concept", "bucket"),
    }
    return _visualization(entry.name, "top concepts", state, pattern)


def _related(entry: Entry, pattern: Json) -> Json:
    look = {
        "scale": "linear",
        "orientation": "single",
        "minFontSize": 14,
        "maxFontSize": 44,
        "showLabel": False,
    }
    state = {
        "type": "tagcloud",
        "params": look,
        "aggs": _counts(entry.meta.keyword("related"), "Related term", "segment"),
    }
    return _visualization(entry.name, "related terms", state, pattern)


def _counts(field: str, label: str, slot: str) -> list[Json]:
    """Documents for each of a field's commonest values. Each kind of chart has its own name for the slot."""
    terms = {"field": field, "size": 40, "orderBy": "1", "order": "desc", "customLabel": label}
    return [
        {"id": "1", "enabled": True, "type": "count", "schema": "metric", "params": {}},
        {"id": "2", "enabled": True, "type": "terms", "schema": slot, "params": terms},
    ]


def _visualization(name: str, role: str, state: Json, pattern: Json) -> Json:
    title = f"{name}: {role}"
    attributes = _titled(title, indexRefName=_PATTERN_REFERENCE)
    attributes |= {"visState": json.dumps({"title": title, **state}), "uiStateJSON": "{}"}
    return _object("visualization", name, role, attributes, [_reference(_PATTERN_REFERENCE, pattern)])


def _dashboard(name: str, panels: Sequence[Json], period: Json) -> Json:
    references = [_reference(f"panel_{number}", panel) for number, panel in enumerate(panels)]
    layout = [
        {
            "version": _PANEL_FORMAT,
            "panelIndex": reference["id"],
            "gridData": {**place, "i": reference["id"]},
            "embeddableConfig": {},
            "panelRefName": reference["name"],
        }
        for reference, place in zip(references, _GRID, strict=True)
    ]
    attributes = _titled(f"{name}: search by meaning") | period
    attributes |= {
        "panelsJSON": json.dumps(layout),
        "optionsJSON": json.dumps({"hidePanelTitles": False, "useMargins": True}),
        "hits": 0,
    }
    return _object("dashboard", name, "dashboard", attributes, references)
