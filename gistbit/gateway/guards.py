"""Keep foreign web pages out. A browser lets any page send requests to loopback, and to a private network."""

import socket
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from gistbit.gateway.config import Config
from gistbit.gateway.replies import Failure

PAGE = "/_gistbit/"


class Guard:
    def __init__(self, config: Config) -> None:
        names = ["localhost", socket.gethostname(), config.host, *config.allowed_hosts]
        self._hosts = frozenset(map(_hostname, names))
        self._origins = frozenset(origin.lower().rstrip("/") for origin in config.allowed_origins)

    def check(self, request: web.Request) -> None:
        headers = request.headers
        host, origin = headers.get("Host", "localhost").lower(), headers.get("Origin")
        # A page can point its own name at us, and is then of our origin. It cannot do that with an address.
        if (name := _hostname(host)) not in self._hosts and not _is_address(name):
            raise _forbidden(f"This gateway does not answer to {name!r}. Start it with --allow-host {name}.")
        if origin is not None:
            if origin.lower().partition("://")[2] != host and origin.lower() not in self._origins:
                raise _forbidden(f"Pages of {origin} may not call this gateway. See --allow-origin.")
        elif headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin") and request.path != PAGE:
            raise _forbidden(f"Another site may link to {PAGE}, and to nothing else here.")


@lru_cache(256)
def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or host
    except ValueError:
        return host


@lru_cache(256)
def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


def _forbidden(reason: str) -> Failure:
    return Failure(403, "gistbit_forbidden_exception", reason)
