"""The query that a user has today, with a placeholder for the text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from opensearchpy import OpenSearch, RequestError

from gistbit.errors import ClusterError, InputError
from gistbit.files.source import read_json
from gistbit.ingest.queries import Question
from gistbit.progress import notices
from gistbit.search_templates.hits import Hit, Results
from gistbit.search_templates.request import Opened
from gistbit.store import schema
from gistbit.store.failures import explained, whole
from gistbit.store.schema import Json
from gistbit.text.normalize import mend

_PLACEHOLDER = re.compile(r"\{\{\s*query\s*\}\}|%SearchText%")  # the second is that of Dashboards' comparison


class Searchable(Protocol):
    """`Index`, which this package may not import."""

    name: str
    client: OpenSearch

    @property
    def opened(self) -> Opened: ...

    def search(
        self, text: str, k: int, mode: str, *, lexical: Json | None = None, weight: float | None = None
    ) -> Results: ...


@dataclass(frozen=True)
class Baseline:
    body: Json  # of a search, or its query alone

    def __post_init__(self) -> None:
        if isinstance(self.body, dict) and "query" not in self.body:
            object.__setattr__(self, "body", {"query": self.body})
        query = self.body["query"] if isinstance(self.body, dict) else None
        if not isinstance(query, dict) or _filled(query, "") == query:
            raise InputError(
                'The baseline must be a query with "{{query}}" where the text goes, '
                'such as {"match": {"title": "{{query}}"}}.'
            )

    def lexical(self, text: str) -> Json:
        query, late = _filled(self.body["query"], text), _filled(self.body.get("post_filter"), text)
        return {"bool": {"must": query, "filter": late}} if late else dict(query)

    def runnable(self, index: Searchable, questions: Sequence[Question]) -> list[Question]:
        """A `query_string` cannot parse every text. Those that it cannot are left out of every row."""
        if ignored := [key for key in ("sort", "rescore", "collapse", "min_score") if key in self.body]:
            notices.warning(
                "`hybrid+baseline` takes the baseline's query, and not its %s.", ", ".join(ignored)
            )
        kept, hits, refusals = [], 0, []
        for question in questions:
            try:
                hits += len(self.search(index, question.text, 1))
                kept.append(question)
            except ClusterError as error:
                if not isinstance(error.__cause__, RequestError):
                    raise
                refusals.append(error)
        if not kept:
            raise InputError(f"The baseline fails on every query: {refusals[0]}")
        if refusals:
            notices.warning(
                "The baseline fails on %s queries, which are left out: %s", len(refusals), refusals[0]
            )
        if not hits:
            notices.warning(
                "The baseline finds nothing for any query. Are its fields those of %r?", index.name
            )
        return kept

    def search(self, index: Searchable, text: str, k: int) -> Results:
        body = _filled(self.body, text) | {"from": 0, "size": k, "_source": {"excludes": [schema.OBJECT]}}
        with explained(index.client):
            response = index.client.search(index=index.name, body=body, params=index.opened.limits.params)
        found = whole(response, index.name)["hits"]["hits"]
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
