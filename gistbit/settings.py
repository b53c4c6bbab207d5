"""Where local state lives, and the options of a fit."""

import os
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from gistbit.errors import InputError

DEFAULT_BITS = 256
DEFAULT_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class FitOptions:
    bits: int = DEFAULT_BITS
    teacher: str | None = DEFAULT_TEACHER
    seed: int = 0

    def __post_init__(self) -> None:
        if self.bits not in range(32, 513, 32):
            raise InputError(f"A code has 32 to 512 bits, in steps of 32, not {self.bits}.")
        if self.teacher is not None and self.teacher.lower() == "none":
            object.__setattr__(self, "teacher", None)


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def home() -> Path:
    """The folder that holds the local node and every cache."""
    if chosen := os.environ.get("GISTBIT_HOME"):
        return Path(chosen).expanduser().resolve()
    # Root's node runs as an unprivileged user, who may not enter /root.
    return Path("/var/lib/gistbit") if is_root() else platformdirs.user_data_path("gistbit")


def private_folder(name: str) -> Path:
    """A folder of the home that only its owner can enter: models and spools hold the user's words."""
    folder = home() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
