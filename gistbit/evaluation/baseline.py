"""The query that a user has today, with a placeholder for the text."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opensearchpy import OpenSearch

from gistbit.errors import InputError
from gistbit.files.source import read_json
from gistbit.search_templates.hits import Hit, Results
from gistbit.store import schema
from gistbit.store.failures import explained, whole
from gistbit.store.schema import Json
from gistbit.text.normalize import mend

_PLACEHOLDER = re.compile(r"\{\{\s*query\s*\}\}|%SearchText%")  # the second is that of Dashboards' comparison


@dataclass(frozen=True)
class Baseline:
    body: Json  # of a search, or its query alone

    def __post_init__(self) -> None:
        if isinstance(self.body, dict) and "query" not in self.body:
            object.__setattr__(self, "body", {"query": self.body})
        if not isinstance(self.body, dict) or self.lexical("") == self.body["query"]:
            raise InputError(
                'The baseline must be a query with "{{query}}" where the text goes, '
                'such as {"match": {"title": "{{query}}"}}.'
            )

    def lexical(self, text: str) -> Json:
        query: Json = _filled(self.body["query"], text)
        return query

    def search(self, client: OpenSearch, name: str, text: str, k: int) -> Results:
        body = _filled(self.body, text) | {"from": 0, "size": k, "_source": {"excludes": [schema.OBJECT]}}
        with explained(client):
            found = whole(client.search(index=name, body=body), name)["hits"]["hits"]
        return Results(
            text, [Hit(hit["_id"], hit["_score"] or 0, None, hit["_source"], {}, None) for hit in found]
        )


def read_baseline(path: str | Path) -> Baseline:
    return Baseline(read_json(path))


def _filled(value: Any, text: str) -> Any:
    """In the parsed strings, so that a text's quotes stay text."""
    match value:
        case str():
            return _PLACEHOLDER.sub(lambda _: mend(text), value)
        case list():
            return [_filled(item, text) for item in value]
        case dict():
            return {key: _filled(item, text) for key, item in value.items()}
    return value
