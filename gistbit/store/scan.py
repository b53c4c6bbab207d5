"""Read the documents that match a query: all of them as they were at one moment, or an even sample."""

from collections.abc import Iterator, Sequence
from itertools import islice

from opensearchpy import OpenSearch, helpers

from gistbit.store import members
from gistbit.store.schema import Json

_PAGE = 2_000


def scan(
    client: OpenSearch,
    name: str,
    query: Json,
    fields: Sequence[str] | None = None,
    size: int | None = None,
    seed: int = 0,
) -> tuple[int, Iterator[Json]]:
    """How many match, and the hits: about `size` of them, with only these `fields`."""
    found = members.resolve(client, name)
    params = {"ignore_unavailable": "true"} | members.as_stored(found)
    counting = {"query": query, "size": 0, "track_total_hits": True}
    total = client.search(index=name, body=counting, params=dict(params))["hits"]["total"]["value"]
    if size and total > size:
        by_chance = {"random_score": {"seed": seed, "field": "_seq_no"}, "boost_mode": "replace"}
        query = {"function_score": {"query": query, **by_chance, "min_score": 1 - size / total}}
    body, page = {"query": query, "_source": fields or True}, min([_PAGE, *(one.max_page for one in found)])
    hits = helpers.scan(client, body, index=name, size=page, params=params) if total else ()
    return total, islice(hits, size and 2 * size)
