"""Keep what is slow to compute in gistbit's home. A cache that is damaged or read-only costs only time."""

from contextlib import suppress

from safetensors import SafetensorError

from gistbit import settings
from gistbit.errors import ModelError
from gistbit.files import tensors
from gistbit.files.output import replacing


def recall(kind: type[tensors.T], folder: str, name: str) -> tensors.T | None:
    with suppress(OSError, SafetensorError, ModelError):
        return tensors.loads(kind, (settings.private_folder(folder) / name).read_bytes())
    return None


def keep(value: tensors.T, folder: str, name: str) -> tensors.T:
    with suppress(OSError), replacing(settings.private_folder(folder) / name) as file:
        file.write(tensors.dumps(value))
    return value
