"""What `gistbit serve` can be told."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gistbit.errors import InputError

PORT = 9280
MAX_BODY_MB = 100  # as OpenSearch's own limit


@dataclass(frozen=True)
class Config:
    host: str = "127.0.0.1"
    port: int = PORT
    workers: int = 1
    tls_cert: Path | None = None
    tls_key: Path | None = None
    allowed_hosts: Sequence[str] = ()
    allowed_origins: Sequence[str] = ()
    max_body: int = MAX_BODY_MB * 2**20
    sign_for_callers: bool = False

    def __post_init__(self) -> None:
        if self.tls_key and not self.tls_cert:
            raise InputError("--tls-key needs its certificate, in --tls-cert.")
        if partial := [origin for origin in self.allowed_origins if "://" not in origin]:
            raise InputError(f"An origin looks like https://app.example.com, not {partial[0]!r}.")
