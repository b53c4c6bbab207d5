"""Read the documents that match a query: all of them as they were at one moment, or an even sample."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from opensearchpy import OpenSearch, TransportError

from gistbit.errors import ClusterError
from gistbit.store import members
from gistbit.store.failures import whole
from gistbit.store.schema import Json

_PAGE = 2_000
_KEEP_ALIVE = "5m"


class LostPage(ClusterError):
    """Raised after all the other pages, so a caller who wants only a sample may go on."""


def scan(
    client: OpenSearch,
    name: str,
    query: Json,
    fields: Sequence[str] | None = None,
    size: int | None = None,
    seed: int = 0,
) -> tuple[int, Iterator[Json]]:
    """How many match, and the hits: about `size` of them, with only these `fields`."""
    found = members.resolve(client, name, attached={})
    params = {"ignore_unavailable": "true"} | members.as_stored(found)
    counting = {"query": query, "size": 0, "track_total_hits": True}
    total = whole(client.search(index=name, body=counting, params=params), name)["hits"]["total"]["value"]
    if size and total > size:
        by_chance = {"random_score": {"seed": seed, "field": "_seq_no"}, "boost_mode": "replace"}
        query = {"function_score": {"query": query, **by_chance, "min_score": 1 - size / total}}
    page = min([_PAGE, *(member.max_page for member in found)])
    body = {"query": query, "_source": fields or True, "size": page, "sort": "_doc"}
    return total, islice(_scrolled(client, name, body, params) if total else (), size and 2 * size)


def _scrolled(client: OpenSearch, name: str, body: Json, params: Json) -> Iterator[Json]:
    """A scroll that is asked again after a lost reply skips a page, which `helpers.scan` does not notice."""
    reply = client.search(index=name, body=body, params=params, scroll=_KEEP_ALIVE)
    left, scroll = reply["hits"]["total"]["value"], reply.get("_scroll_id")
    try:
        while hits := whole(reply, name)["hits"]["hits"]:
            yield from hits
            if not (left := left - len(hits)):
                return
            reply = client.scroll(body={"scroll_id": scroll, "scroll": _KEEP_ALIVE})
            scroll = reply.get("_scroll_id", scroll)
    finally:
        with suppress(TransportError):  # it expires by itself
            client.clear_scroll(body={"scroll_id": [scroll]})
    if left:
        raise LostPage(f"A reply with {left:,} documents of {name!r} was lost on its way. Run it again.")
