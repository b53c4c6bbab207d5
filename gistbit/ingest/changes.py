"""Read a shard's documents in the order in which they were written, at a cost that follows their number."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote

from opensearchpy import OpenSearch

from gistbit.errors import ClusterError
from gistbit.store import exact
from gistbit.store.checkpoints import Shard, Span, gaps
from gistbit.store.failures import whole
from gistbit.store.members import as_stored
from gistbit.store.meta import Meta
from gistbit.store.patience import Busy, once, patiently
from gistbit.store.schema import OBJECT, Json

PAGE = 2_000
FIRST_PAGE = 25  # until the documents' size is known
PAGE_BYTES = 2**22


@dataclass(frozen=True)
class Page:
    shard: Shard
    span: Span  # it has every document of these numbers that was asked for
    hits: list[Json]

    def all_but(self, numbers: Iterable[int]) -> list[Span]:
        """What it has settled. A write that not every copy has yet may still appear, or be undone."""
        start, end = self.span
        return gaps(((number, number + 1) for number in numbers), (start, min(end, self.shard.settled)))


def has_code(fit: Meta) -> Json:
    return {"exists": {"field": f"{OBJECT}.{fit.code_key}", "_name": fit.code_key}}


def refresh(client: OpenSearch, shards: Sequence[Shard]) -> None:
    """After this, a search sees every write that the shards had when they were looked at."""

    def attempt(index: str) -> None:
        if client.indices.refresh(index=index)["_shards"]["failed"]:
            raise Busy(f"Not every copy of {index!r} could be refreshed.")

    for index in dict.fromkeys(shard.member.index for shard in shards):
        patiently(partial(attempt, index))


def count(client: OpenSearch, shard: Shard, spans: Sequence[Span], only: Sequence[Json] = ()) -> int:
    body = {"query": _query(shard, spans, only), "size": 0, "track_total_hits": True}
    found = client.search(index=shard.member.index, body=body, params=_params(shard))
    return int(whole(found, shard.member.index)["hits"]["total"]["value"])


def pages(
    client: OpenSearch, shard: Shard, spans: Sequence[Span], most: int = PAGE, only: Sequence[Json] = ()
) -> Iterator[Page]:
    """Each search covers a window of about twice the numbers that it needs, and never all that is left."""
    most = min(most, PAGE, shard.member.max_page)
    size, window = min(most, FIRST_PAGE), 2 * PAGE
    while spans:
        start = spans[0][0]
        end = min(start + window, spans[-1][1])
        inside = [(first, min(last, end)) for first, last in spans if first < end]
        hits, length = _read(client, shard, inside, size, only)
        if len(hits) == size:
            end = hits[-1]["_seq_no"] + 1
        yield Page(shard, (start, end), hits)
        spans = [(max(first, end), last) for first, last in spans if last > end]
        window = 2 * max(end - start, PAGE)
        size = max(min(most, 4 * size, PAGE_BYTES * len(hits) // length), 1) if hits else size


def _query(shard: Shard, spans: Sequence[Span], only: Sequence[Json]) -> Json:
    numbers = [{"range": {"_seq_no": {"gte": start, "lt": end}}} for start, end in spans]
    wanted = [{"bool": {"should": numbers}}, *only, *filter(None, [shard.filter])]
    codes = list(map(has_code, shard.member.meta.fits if shard.member.meta else ()))
    return {"bool": {"filter": wanted, "should": codes}}


def _read(
    client: OpenSearch, shard: Shard, spans: Sequence[Span], size: int, only: Sequence[Json]
) -> tuple[list[Json], int]:
    """The hits, and the length of the reply.

    OpenSearch stores JSON that has comments or is in UTF-16, and puts it in a reply as it is. `pretty` mends
    it, and rounds long numbers, so such a document is read alone.
    """
    body = {"query": _query(shard, spans, only), "size": size, "sort": "_seq_no", "track_total_hits": False}
    body |= {"version": True, "seq_no_primary_term": True}
    if found := _search(client, shard, body):
        return found
    mended, length = _search(client, shard, body, pretty="true") or ([], 0)
    if not mended:
        raise ClusterError(f"A document of {shard.member.index!r} cannot be read as JSON.")
    if size == 1:
        return mended, length
    alone = ([(hit["_seq_no"], hit["_seq_no"] + 1)] for hit in mended)
    return [
        next(iter(_read(client, shard, span, 1, only)[0]), hit)
        for span, hit in zip(alone, mended, strict=True)
    ], length


def _search(client: OpenSearch, shard: Shard, body: Json, **params: str) -> tuple[list[Json], int] | None:
    path = f"/{quote(shard.member.index, '')}/_search"
    params |= _params(shard)
    with suppress(UnicodeError):
        reply = patiently(partial(once, client, path, params, exact.written(body))).encode()
        if response := exact.parsed(reply):
            hits = whole(response, shard.member.index)["hits"]["hits"]
            return [{"_source": {}} | hit for hit in hits], len(reply)
    return None


def _params(shard: Shard) -> dict[str, str]:
    """A replica that copies segments may not yet have all that a refresh made."""
    is_behind = shard.member.setting("replication.type") == "SEGMENT"
    copies = f"_shards:{shard.number}{'|_primary' * is_behind}"
    return {"preference": copies, "allow_partial_search_results": "false"} | as_stored([shard.member])
