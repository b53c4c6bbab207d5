"""Keep models in the cluster, compressed and in parts, and cache them on disk."""

import base64
import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from opensearchpy import NotFoundError, OpenSearch, RequestError

from gistbit import progress, settings
from gistbit.errors import ModelError
from gistbit.model import format as model_format
from gistbit.model.model import Model
from gistbit.store import schema

INDEX = f"{schema.PREFIX}models"
PART_BYTES = 2**21  # under the smallest request limit of a managed service, 10 MB
_BODY = {
    "settings": {"number_of_shards": 1, "auto_expand_replicas": "0-2", "hidden": True},
    "mappings": {
        "properties": {"model": {"type": "keyword"}, "parts": {"type": "integer"}, "data": {"type": "binary"}}
    },
}


def save(client: OpenSearch, data: bytes) -> None:
    try:
        client.indices.create(index=INDEX, body=_BODY)
    except RequestError as error:
        if error.error != "resource_already_exists_exception":
            raise
    model, packed = model_format.fingerprint(data), zlib.compress(data, 1)
    starts = range(0, len(packed), PART_BYTES)
    with progress.step("Storing the model", len(starts)) as advance:
        for number, start in enumerate(starts):
            part = base64.b64encode(packed[start : start + PART_BYTES]).decode()
            client.index(
                index=INDEX, id=f"{model}-{number}", body={"model": model, "parts": len(starts), "data": part}
            )
            advance(1)
    client.indices.refresh(index=INDEX)
    _cache(model, data)


def load(client: OpenSearch, model: str) -> Model:
    with suppress(OSError):
        if model_format.fingerprint(data := _cache_path(model).read_bytes()) == model:
            return model_format.loads(data)
    data = _download(client, model)
    _cache(model, data)
    return model_format.loads(data)


def delete(client: OpenSearch, model: str) -> None:
    for script in schema.script_ids(model).values():
        client.delete_script(id=script, ignore=404)
    query = {"query": {"term": {"model": model}}}
    client.delete_by_query(index=INDEX, body=query, conflicts="proceed", refresh=True, ignore=404)
    with suppress(OSError):
        _cache_path(model).unlink()


def _download(client: OpenSearch, model: str) -> bytes:
    with progress.step("Fetching the model"), suppress(NotFoundError, zlib.error):
        parts = [client.get(index=INDEX, id=f"{model}-0")["_source"]]
        parts += [
            client.get(index=INDEX, id=f"{model}-{number}")["_source"]
            for number in range(1, parts[0]["parts"])
        ]
        data = zlib.decompress(b"".join(base64.b64decode(part["data"]) for part in parts))
        if model_format.fingerprint(data) == model:
            return data
    raise ModelError(
        f"Model {model} is missing or damaged in {INDEX!r}. Restore that, or index again with --replace."
    )


def _cache_path(model: str) -> Path:
    if not re.fullmatch("[0-9a-f]+", model):  # it comes from the cluster, and must not steer a path
        raise ModelError(f"The index names its model {model!r}, which is no fingerprint.")
    return settings.private_folder("models") / f"{model}.safetensors"


def _cache(model: str, data: bytes) -> None:
    with suppress(OSError):  # a machine with a read-only disk still searches
        path = _cache_path(model)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(data)
        unfinished.replace(path)
