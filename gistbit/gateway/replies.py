"""Whole replies: the cluster's, and the gateway's own, whose errors have OpenSearch's shape."""

from dataclasses import dataclass

from aiohttp import web
from multidict import CIMultiDict

from gistbit.errors import ClusterError, GistbitError, InputError, ModelError, NotFoundError
from gistbit.ingest.records import to_json
from gistbit.progress import notices
from gistbit.store.schema import Json

_ERRORS = {
    InputError: (400, "illegal_argument_exception"),
    NotFoundError: (404, "resource_not_found_exception"),
    ClusterError: (502, "gistbit_cluster_exception"),
    ModelError: (503, "gistbit_model_exception"),
}


@dataclass
class Reply:
    status: int
    headers: CIMultiDict[str]
    body: bytes

    def response(self) -> web.Response:
        self.headers.popall("Content-Length", None)  # the body may have been changed
        return web.Response(status=self.status, headers=self.headers, body=self.body)


class Refusal(Exception):
    """Ends a request with this reply."""

    reply: Reply


class Relayed(Refusal):
    """The cluster's own."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class Failure(Refusal):
    def __init__(self, status: int, kind: str, reason: str) -> None:
        super().__init__(reason)
        cause = {"type": kind, "reason": reason}
        self.reply = json_reply({"error": {"root_cause": [cause], **cause}, "status": status}, status)


class Unreachable(Failure):
    def __init__(self, cause: Exception) -> None:
        """The cause names the cluster's address, which is for the log and not for callers."""
        notices.warning("The cluster did not answer: %s", str(cause) or type(cause).__name__)
        super().__init__(502, "gistbit_cluster_exception", "The cluster did not answer the gateway.")


def json_reply(value: Json, status: int = 200) -> Reply:
    headers = {"Content-Type": "application/json; charset=UTF-8", "X-Content-Type-Options": "nosniff"}
    return Reply(status, CIMultiDict(headers), to_json(value))


def reply_to(error: Refusal | GistbitError) -> Reply:
    if isinstance(error, Refusal):
        return error.reply
    status, kind = next(how for family, how in _ERRORS.items() if isinstance(error, family))
    return Failure(status, kind, str(error)).reply
