"""Where local state lives, and the options of a fit and of the analyses."""

import os
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TypeVar

import platformdirs

from gistbit.errors import InputError

DEFAULT_BITS = 256
EVEN_WEIGHT = 0.5  # of the code in `hybrid`: the balance that suits most corpora
AUTO = "auto"  # one of these two teachers, by the language of the texts
ENGLISH_TEACHER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
WIKIPEDIA = "wikipedia"  # the index, unless it is given another name
BEST_LABELS = 5
DUPLICATE_THRESHOLD = 0.65

Choice = TypeVar("Choice", bound=StrEnum)


class EncoderKind(StrEnum):
    FAST = "fast"
    ACCURATE = "accurate"


class ClassifyMethod(StrEnum):
    BLEND = "blend"
    BAYES = "bayes"
    CODES = "codes"


class LabelMethod(StrEnum):
    NAMES = "names"
    W2C = "w2c"
    FEL = "fel"
    WEL = "wel"


class Language(StrEnum):
    ENGLISH = "en"
    ITALIAN = "it"


class Representation(StrEnum):
    CODES = "codes"
    LSSM = "lssm"
    GSSM = "gssm"


class Vectors(StrEnum):
    SD2V = "sd2v"
    SD2VR = "sd2vr"


class Expansion(StrEnum):
    WORDS = "words"
    CONCEPTS = "concepts"
    BOTH = "both"


def chosen(kind: type[Choice], value: str, what: str) -> Choice:
    if value not in list(kind):
        raise InputError(f"There is no {what} {value!r}. Choose {' or '.join(kind)}.")
    return kind(value)


@dataclass(frozen=True)
class FitOptions:
    bits: int = DEFAULT_BITS
    teacher: str | None = AUTO
    seed: int = 0
    encoder: str = EncoderKind.FAST

    def __post_init__(self) -> None:
        if self.bits not in range(32, 513, 32):
            raise InputError(f"A code has 32 to 512 bits, in steps of 32, not {self.bits}.")
        if self.teacher is not None and self.teacher.lower() == "none":
            object.__setattr__(self, "teacher", None)
        elif self.teacher and self.teacher != AUTO and (folder := Path(self.teacher).expanduser()).is_dir():
            # From another directory, `refit` would take a relative path for a name on the hub.
            object.__setattr__(self, "teacher", str(folder.absolute()))
        if chosen(EncoderKind, self.encoder, "encoder") == EncoderKind.ACCURATE and not self.teacher:
            raise InputError(
                "The accurate encoder runs the teacher, so it needs one: leave out --teacher none."
            )


@cache
def cores() -> int:
    """Those that this process may use, within a container's limit and LOKY_MAX_CPU_COUNT."""
    from loky import cpu_count

    return int(cpu_count())


def is_root() -> bool:
    return hasattr(os, "geteuid") and os.geteuid() == 0


def home() -> Path:
    """The folder that holds the local node and every cache."""
    if given := os.environ.get("GISTBIT_HOME"):
        return Path(given).expanduser().resolve()
    # Root's node runs as an unprivileged user, who may not enter /root.
    return Path("/var/lib/gistbit") if is_root() else platformdirs.user_data_path("gistbit")


def private_folder(name: str) -> Path:
    """A folder of the home that only its owner can enter: models and spools hold the user's words."""
    folder = home() / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
