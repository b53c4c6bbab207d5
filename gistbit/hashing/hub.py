"""Find a teacher: in a folder, in Hugging Face's cache, or else on the hub."""

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gistbit.errors import ModelError

if TYPE_CHECKING:
    from sentence_transformers import SentenceTransformer

# The hub's client describes the machine's software to the hub, unless this is set before it is imported.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

REMEDY = "Name a sentence-transformers model or folder, or do without one (--teacher none)."
_FIRST_FILE = "modules.json"  # of a download; without it, a model would load with the wrong pooling
_MIN_PIECES = 20  # with no files, transformers makes a tokenizer of a few marks, which reads no word


def load(name: str) -> "SentenceTransformer":
    """Left to itself, the library asks the hub about a cached model too, and waits with no timeout."""
    if Path(name).is_dir():
        return _opened(name, is_local=True)
    if name.startswith((".", "~")) or Path(name).is_absolute() or name.count("/") > 1:
        raise ModelError(f"Cannot load the teacher {name!r}: this machine has no such folder. {REMEDY}")
    repository = name if "/" in name else f"sentence-transformers/{name}"
    if _is_cached(repository) or _is_cached(name):  # a few old models have no owner
        with suppress(ModelError):  # a download that was cut short
            return _opened(name, is_local=True)
    if obstacle := _obstacle(repository):
        raise ModelError(
            f"Cannot load the teacher {name!r}: it is not in Hugging Face's cache, and the hub is out of "
            f"reach ({obstacle}). Copy it to this machine, as docs/offline.md describes, or do without one "
            "(--teacher none)."
        )
    return _opened(name, is_local=False)


def _is_cached(repository: str) -> bool:
    """The cache also records that a model has no such file."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # a name that the hub does not allow
        folder = os.environ.get("SENTENCE_TRANSFORMERS_HOME")
        return try_to_load_from_cache(repository, _FIRST_FILE, folder) is not None
    return False


def _obstacle(repository: str) -> str | None:
    """One request, within HF_HUB_ETAG_TIMEOUT. A download would retry each file for half a minute."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled

    try:
        get_hf_file_metadata(hf_hub_url(repository, _FIRST_FILE))
    except HFValidationError as error:
        raise ModelError(f"Cannot load the teacher {repository!r}: {_first_line(error)} {REMEDY}") from error
    except OfflineModeIsEnabled:
        return "HF_HUB_OFFLINE is set"
    except HfHubHTTPError as error:  # a refusal is left to the download, which explains it
        return f"HTTP {error.response.status_code}" if error.response.status_code >= 500 else None
    except Exception as error:  # each major version of the client has another HTTP library
        return _first_line(error)
    return None


def _opened(name: str, is_local: bool) -> "SentenceTransformer":
    from sentence_transformers import SentenceTransformer  # seconds
    from transformers.utils import logging

    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        model = SentenceTransformer(name, device="cpu", local_files_only=is_local, trust_remote_code=False)
        pieces = len(model.tokenizer.get_vocab())
    except Exception as error:  # a damaged file raises anything from KeyError to SafetensorError
        raise ModelError(f"Cannot load the teacher {name!r}: {_first_line(error)} {REMEDY}") from error
    if pieces < _MIN_PIECES:
        raise ModelError(f"Cannot load the teacher {name!r}: its tokenizer's files are missing. {REMEDY}")
    return model


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__
