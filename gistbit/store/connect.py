"""Make an OpenSearch client."""

import os
import re
from base64 import b64encode
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, unquote, urlsplit

from opensearchpy import OpenSearch, Urllib3AWSV4SignerAuth

from gistbit.errors import InputError

TIMEOUT_SECONDS = 120
CONNECTIONS = 32  # kept open, for threads that share a client


def connect(
    url: str | None = None,
    *,
    user: str | None = None,
    password: str | None = None,
    api_key: str | None = None,
    ca_file: str | Path | None = None,
    aws_region: str | None = None,
) -> OpenSearch:
    """A client for `url`, or for the local node, which is started if need be.

    An argument that is left out comes from its variable: GISTBIT_URL, GISTBIT_USER, GISTBIT_PASSWORD,
    GISTBIT_API_KEY, GISTBIT_CA_FILE or GISTBIT_AWS_REGION.
    """
    if not (url := url or os.environ.get("GISTBIT_URL")):
        if user or password or api_key or ca_file or aws_region:
            raise InputError("Credentials were given, but no cluster: add --url or set GISTBIT_URL.")
        from gistbit.local import node

        return OpenSearch(node.start(), timeout=TIMEOUT_SECONDS, pool_maxsize=CONNECTIONS)
    host, url_user, url_password = _parse(url)
    options = _authentication(
        user or url_user or os.environ.get("GISTBIT_USER"),
        password or url_password or os.environ.get("GISTBIT_PASSWORD"),
        api_key or os.environ.get("GISTBIT_API_KEY"),
        aws_region or os.environ.get("GISTBIT_AWS_REGION"),
    )
    if ca_file := ca_file or os.environ.get("GISTBIT_CA_FILE"):
        if not Path(ca_file).is_file():
            raise InputError(f"There is no CA file at {ca_file}.")
        options["ca_certs"] = str(ca_file)
    return OpenSearch([host], timeout=TIMEOUT_SECONDS, pool_maxsize=CONNECTIONS, **options)


def split_url(url: str) -> SplitResult | None:
    """None unless it is sound HTTP or HTTPS. An `@` after the host is from an unencoded password."""
    try:
        parts = urlsplit(url)
        _ = parts.port  # which is checked only when it is read
    except ValueError:
        return None
    is_sound = parts.scheme in ("http", "https") and parts.hostname and "@" not in "".join(parts[2:])
    return parts if is_sound else None


def _parse(url: str) -> tuple[dict[str, Any], str, str]:
    """The host as the client takes it, the user and the password. No error repeats the URL's password."""
    if (parts := split_url(url)) is None:
        raise InputError(
            "The URL must look like http://host:9200 or https://user:password@host (percent-encoded)."
        )
    host = {
        "host": parts.hostname,
        "port": parts.port or {"http": 80, "https": 443}[parts.scheme],
        "use_ssl": parts.scheme == "https",
        "url_prefix": parts.path.rstrip("/"),  # the client would turn a lone slash into two
    }
    return host, unquote(parts.username or ""), unquote(parts.password or "")


def _authentication(
    user: str | None, password: str | None, api_key: str | None, region: str | None
) -> dict[str, Any]:
    if sum(map(bool, (user, api_key, region))) > 1:
        raise InputError("Choose one way to sign in: a user, an API key or an AWS region.")
    if user:
        if not password:  # unnamed, because it may be a token, or `user:password` as curl takes it
            raise InputError("The user needs a password of its own: set GISTBIT_PASSWORD.")
        # The client's `http_auth` would send Latin-1, and the security plugin reads UTF-8.
        pair = b64encode(f"{user}:{password}".encode(errors="surrogateescape")).decode()
        return {"headers": {"Authorization": f"Basic {pair}"}}
    if api_key:
        if not re.fullmatch("[!-~]+", api_key := api_key.strip()):  # or the client's error would quote it
            raise InputError("The API key must be one word of ASCII, with no line break.")
        return {"headers": {"Authorization": f"ApiKey {api_key}"}}
    return {"http_auth": _signer(region)} if region else {}


def _signer(region: str) -> Urllib3AWSV4SignerAuth:
    try:
        from botocore.session import Session
    except ImportError:
        raise InputError("SigV4 needs botocore: install gistbit's `aws` extra.") from None
    if (credentials := Session().get_credentials()) is None:
        raise InputError(
            "No AWS credentials were found: set AWS_PROFILE, or AWS_ACCESS_KEY_ID and its secret."
        )
    return Urllib3AWSV4SignerAuth(credentials, region, "es")
