"""Say in one line why a request to the cluster failed."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from opensearchpy import OpenSearch, exceptions

from gistbit.errors import ClusterError
from gistbit.store.schema import Json


def reason(error: Any) -> str:
    """The innermost reason in one of OpenSearch's error objects, or in a reply that holds one."""
    if not isinstance(error, dict):
        return str(error)
    error = error.get("error") if isinstance(error.get("error"), dict) else error
    if error.get("root_cause"):
        return reason(error["root_cause"][0])
    cause = f": {reason(error['caused_by'])}" if "caused_by" in error else ""
    return f"{error.get('reason') or error.get('type')}{cause}"


def whole(response: Json, name: str) -> Json:
    """The response of a search, unless a shard is missing from it."""
    shards = response["_shards"]
    if shards["successful"] < shards["total"] or response["timed_out"]:
        causes = [reason(failure["reason"]) for failure in shards.get("failures", [])] or [
            "no answer in time"
        ]
        raise ClusterError(f"Only a part of {name!r} could be searched: {causes[0]}")
    return response


@contextmanager
def explained(client: OpenSearch) -> Iterator[None]:
    try:
        yield
    except exceptions.OpenSearchException as error:
        where = ", ".join(connection.host for connection in client.transport.connection_pool.connections)
        raise ClusterError(_describe(error, where)) from error


def _describe(error: exceptions.OpenSearchException, where: str) -> str:
    match error:
        case exceptions.SSLError():
            return f"TLS with {where} failed: {error.error}. For a private authority, give --ca-file."
        case exceptions.ConnectionTimeout():
            return f"{where} did not answer in time."
        case exceptions.ConnectionError():
            cause = getattr(error.info, "__cause__", None) or error.error
            return f"Cannot connect to {where}: {cause}. Check the URL, and that the cluster is running."
        case exceptions.AuthenticationException():
            return f"{where} refused to authenticate us (401): check the user and password, or the API key."
        case exceptions.TransportError():
            detail = reason(
                error.info.get("error", error.info) if isinstance(error.info, dict) else error.error
            )
            return f"{where} answered {error.status_code}: {detail[:400]}"
    return f"{where} does not answer like OpenSearch: check the URL."
