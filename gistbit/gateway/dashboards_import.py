"""Import saved objects into a running Dashboards. It is another server: it gets no cluster's credentials."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import urllib3

from gistbit.errors import ClusterError, InputError
from gistbit.gateway.dashboards import ndjson
from gistbit.store.connect import split_url
from gistbit.store.schema import Json

TIMEOUT_SECONDS = 60
PASSWORD_VARIABLE = "GISTBIT_DASHBOARDS_PASSWORD"


@dataclass(frozen=True)
class Target:
    url: str  # with its base path, and without a password
    headers: dict[str, str] = field(repr=False)
    ca_file: str | None
    tenant: str | None

    def link(self, dashboard: str) -> str:
        tenant = f"?security_tenant={quote(self.tenant, safe='')}" if self.tenant else ""
        return f"{self.url}/app/dashboards{tenant}#/view/{dashboard}"


def target(
    url: str, user: str | None = None, ca_file: Path | None = None, tenant: str | None = None
) -> Target:
    """Checks the settings, and sends nothing."""
    base, url_user, url_password = _parse(url)
    headers = {"osd-xsrf": "true"}
    if user := user or url_user:
        if not (password := url_password or os.environ.get(PASSWORD_VARIABLE)):
            raise InputError(f"The user {user!r} needs a password: set {PASSWORD_VARIABLE}.")
        headers |= urllib3.make_headers(basic_auth=f"{user}:{password}", basic_auth_encoding="utf-8")
    if tenant:
        if not (tenant.isascii() and tenant.isprintable()):
            raise InputError(
                f"The tenant {tenant!r} cannot be sent in a header. Use --out, and import the file."
            )
        headers["securitytenant"] = tenant
    if ca_file and not ca_file.is_file():
        raise InputError(f"There is no CA file at {ca_file}.")
    return Target(base, headers, str(ca_file) if ca_file else None, tenant)


def _parse(url: str) -> tuple[str, str, str]:
    """The address, the user and the password. No error repeats the password."""
    if (parts := split_url(url)) is None or parts.port == 0:
        raise InputError(
            "--import must look like http://host:5601 or https://user:password@host/base (percent-encoded)."
        )
    base = f"{parts.path}/".partition("/app/")[0].rstrip("/")  # an address from the browser's bar will do
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{base}"
    return address, unquote(parts.username or ""), unquote(parts.password or "")


def send(to: Target, objects: Sequence[Json], replace: bool = False) -> int:
    """Returns how many of the objects were there already, and were left as they are."""
    if to.tenant:
        _check_tenant(to)
    taken = _import(to, objects, replace)
    # After one conflict Dashboards stores nothing, though it counts the others as successes.
    rest = [one for one in objects if one["id"] not in taken]
    if taken and rest and _import(to, rest, replace):
        raise ClusterError(f"Another import changed {to.url} meanwhile. Run this one again.")
    return len(objects) - len(rest)


def _check_tenant(to: Target) -> None:
    """Given a tenant that it does not know, Dashboards silently uses another, often the global one."""
    tenants = _ask(to, "GET", "/api/v1/auth/authinfo", "tenants", ", and that it has the security plugin")
    known = sorted({*tenants["tenants"], "global", "private"})
    if to.tenant not in known:
        raise InputError(
            f"{to.url} has no tenant {to.tenant!r} for this user. Choose from {', '.join(known)}."
        )


def _import(to: Target, objects: Sequence[Json], replace: bool) -> set[str]:
    """Returns the ids that are taken."""
    file = ("gistbit.ndjson", ndjson(objects), "application/x-ndjson")
    path = f"/api/saved_objects/_import?overwrite={str(replace).lower()}"
    reply = _ask(to, "POST", path, "success", fields={"file": file})
    errors = reply.get("errors") or []
    for error in errors:  # the status is 200 even so
        if replace or error["error"]["type"] != "conflict":
            reason = error["error"].get("message") or error["error"]["type"]
            raise ClusterError(f"{to.url} refused the {error['type']}: {str(reason)[:400]}")
    if not reply["success"] and not errors:
        raise ClusterError(f"{to.url} refused the import, and gave no reason.")
    return {error["id"] for error in errors}


def _ask(to: Target, method: str, path: str, expected: str, advice: str = "", **body: Any) -> Json:
    """A reply that has the `expected` key. No redirect is followed: it could lead a password elsewhere."""
    try:
        with urllib3.PoolManager(ca_certs=to.ca_file, retries=False, timeout=TIMEOUT_SECONDS) as pool:
            response = pool.request(method, to.url + path, headers=to.headers, redirect=False, **body)
    except urllib3.exceptions.HTTPError as error:
        raise ClusterError(_describe(error, to.url)) from error
    try:
        reply = response.json()
    except ValueError:
        reply = None
    reply = reply if isinstance(reply, dict) else {}
    if response.status == 200 and expected in reply:
        return reply
    if response.status == 401:
        raise ClusterError(
            f"{to.url} refused to authenticate us (401): check --dashboards-user and {PASSWORD_VARIABLE}."
        )
    if location := response.get_redirect_location():
        raise ClusterError(
            f"{to.url} redirects to {location[:200]}. Give that address, or, if it is a page to sign in, "
            "use --out and import the file there."
        )
    if response.status != 404 and "message" in reply:
        raise ClusterError(f"{to.url} answered {response.status}: {str(reply['message'])[:400]}")
    raise ClusterError(
        f"{to.url} does not answer like Dashboards ({response.status}): check its port and base path{advice}."
    )


def _describe(error: urllib3.exceptions.HTTPError, url: str) -> str:
    match error:
        case urllib3.exceptions.SSLError():
            return f"TLS with {url} failed: {error}. For a private authority, give --dashboards-ca-file."
        case urllib3.exceptions.ReadTimeoutError():
            return f"{url} did not answer in time."
    return (
        f"Cannot connect to {url}: {error.__cause__ or error}. Check the URL, and that Dashboards is running."
    )
