"""Send bulk requests: a few at once, and again for what a busy cluster turns away."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar
from urllib.parse import quote

import orjson
from opensearchpy import OpenSearch

from gistbit.errors import ClusterError
from gistbit.store.failures import reason
from gistbit.store.patience import Busy, is_passing, once, patiently
from gistbit.store.schema import Json

WRITERS = 3  # requests on their way at once
REQUEST_BYTES = 2**23
_SHOWN = ",".join(f"items.*.{key}" for key in ("status", "result", "error", "_seq_no", "_primary_term"))

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def overlapped(send: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[tuple[Batch, Result]]:
    """In order. The next batches are made while those before them are on their way."""
    sending: deque[tuple[Batch, Future[Result]]] = deque()
    with ThreadPoolExecutor(WRITERS) as pool:
        for batch in batches:
            while sending and (len(sending) == WRITERS or sending[0][1].done()):
                yield sending[0][0], sending.popleft()[1].result()
            sending.append((batch, pool.submit(send, batch)))
        yield from ((batch, sent.result()) for batch, sent in sending)


def send(
    client: OpenSearch,
    index: str,
    operations: Sequence[bytes],
    params: Json,
    still_wanted: Callable[[list[int]], list[int]] = list,
) -> dict[int, Json]:
    """Each operation's outcome, by its place. An error among them is that document's own fault.

    Before each try, `still_wanted` is given the places that are about to go, and may drop some.
    """
    outcomes: dict[int, Json] = {}
    path, params = f"/{quote(index, '')}/_bulk", params | {"filter_path": _SHOWN, "timeout": "10s"}

    def attempt(places: list[int]) -> None:
        if not (places := still_wanted([place for place in places if place not in outcomes])):
            return
        reply = orjson.loads(once(client, path, params, b"".join(operations[place] for place in places)))
        busy = None
        for place, item in zip(places, reply["items"], strict=True):
            (outcome,) = item.values()
            if is_passing(outcome["status"], outcome.get("error")):
                busy = outcome["error"]
            elif outcome["status"] in (401, 403, 429) or "index_not_found" in str(outcome.get("error")):
                raise ClusterError(f"{index!r} takes no writes: {reason(outcome['error'])[:400]}")
            else:
                outcomes[place] = outcome
        if busy:
            raise Busy(f"OpenSearch kept turning documents away: {reason(busy)[:400]}")

    for places in _requests(operations):
        patiently(partial(attempt, places))
    return outcomes


def _requests(operations: Sequence[bytes]) -> Iterator[list[int]]:
    places: list[int] = []
    size = 0
    for place, operation in enumerate(operations):
        if places and size + len(operation) > REQUEST_BYTES:
            yield places
            places, size = [], 0
        places.append(place)
        size += len(operation)
    if places:
        yield places
