"""Try again when a cluster is busy or a node is away. Searches do not; long jobs do."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

from opensearchpy import OpenSearch, Transport, TransportError, exceptions

from gistbit.errors import ClusterError
from gistbit.progress import notices
from gistbit.store import connect

SECONDS = 60  # longer than it takes to elect a manager and promote a replica
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 5.0
_PASSING = (408, 429, 500, 502, 503, 504)

T = TypeVar("T")


class Busy(ClusterError):
    """A reply lacks a shard, or turns some documents away."""


def is_passing(status: int | str, error: object) -> bool:
    """A full disk answers 429 too, and does not pass by itself."""
    return status in _PASSING and "read-only" not in str(error)


def patiently(attempt: Callable[[], T], has_answered: bool = True) -> T:
    """Until a server has answered, no connection more likely means a wrong address."""
    pause, deadline = FIRST_PAUSE, None
    while True:
        try:
            return attempt()
        except (TransportError, Busy) as error:
            deadline = deadline or time.monotonic() + SECONDS
            if time.monotonic() > deadline or not _may_pass(error, has_answered):
                raise
        if pause < LONGEST_PAUSE <= 2 * pause:
            notices.warning("The cluster is busy or away. Trying again, for up to %d seconds.", SECONDS)
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE)


def _may_pass(error: TransportError | Busy, has_answered: bool) -> bool:
    match error:
        case Busy() | exceptions.ConnectionTimeout():
            return True
        case exceptions.ConnectionError():
            return has_answered
    return is_passing(error.status_code, error.args)


class _Patient:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._has_answered = False

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def perform_request(self, method: str, url: str, params: Any = None, **rest: Any) -> Any:
        def attempt() -> Any:
            return self._transport.perform_request(method, url, dict(params or {}), **rest)

        try:
            reply = patiently(attempt, self._has_answered)
        except TransportError as error:
            self._has_answered = not isinstance(error, exceptions.ConnectionError)
            raise
        self._has_answered = True
        return reply


def patient(client: OpenSearch) -> OpenSearch:
    """A client on the same connections. Any of its requests may arrive twice."""
    transport: Any = _Patient(client.transport)
    return OpenSearch(transport_class=lambda *_, **__: transport)  # type: ignore[arg-type]


def once(
    client: OpenSearch, path: str, params: dict[str, Any], body: bytes, ignore: tuple[int, ...] = ()
) -> str:
    """A POST that is never repeated, with its reply unparsed. Statuses to `ignore` are not logged either."""
    connection = client.transport.get_connection()
    try:
        return str(connection.perform_request("POST", path, params, body, connect.TIMEOUT_SECONDS, ignore)[2])
    except exceptions.ConnectionError:
        client.transport.mark_dead(connection)
        raise
