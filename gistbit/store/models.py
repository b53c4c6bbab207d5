"""Keep models and their graphs in the cluster, compressed and in parts, and cache the models on disk."""

import base64
import hashlib
import re
import zlib
from contextlib import suppress
from pathlib import Path

from opensearchpy import NotFoundError, OpenSearch

from gistbit import progress, settings
from gistbit.errors import ModelError
from gistbit.files import tensors
from gistbit.files.output import replacing
from gistbit.kb.packed import PackedGraph
from gistbit.model.model import Model
from gistbit.store import schema
from gistbit.store.schema import Json

INDEX = f"{schema.PREFIX}models"
CACHE = "models"
PART_BYTES = 2**21  # under the smallest request limit of a managed service, 10 MB
_BODY = {
    "settings": {
        "number_of_shards": 1,
        "auto_expand_replicas": "0-2",
        "hidden": True,
        "codec": "best_compression",
    },
    "mappings": {"dynamic": False, "properties": {"model": {"type": "keyword"}, "name": {"type": "keyword"}}},
}


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def save(client: OpenSearch, owner: str, data: bytes, graph: PackedGraph) -> None:
    """A search needs only the model. The graph that it was compiled from is kept apart, to be edited."""
    schema.create_index(client, INDEX, _BODY)
    model = fingerprint(data)
    with progress.step("Storing the model"):
        for name, whole in ((model, data), (f"{model}-graph", tensors.dumps(graph))):
            _upload(client, owner, model, name, whole)
    cache(model, data)


def save_extra(client: OpenSearch, owner: str, model: str, kind: str, data: bytes) -> None:
    """Something that was learned later, and goes when the model goes."""
    cache(model, data, kind)
    _upload(client, owner, model, f"{model}-{kind}", data)


def load_extra(client: OpenSearch, model: str, kind: str) -> bytes:
    with suppress(OSError):
        return cache_path(model, kind).read_bytes()
    if not document(client, f"{model}-{kind}-0"):
        raise ModelError(f"Model {model} has no {kind}.")
    cache(model, data := _download(client, f"{model}-{kind}"), kind)
    return data


def _upload(client: OpenSearch, owner: str, model: str, name: str, data: bytes) -> None:
    packed = zlib.compress(data, 1)
    starts = range(0, len(packed), PART_BYTES)
    for number, start in enumerate(starts):
        part = base64.b64encode(packed[start : start + PART_BYTES]).decode()
        body = {"model": model, "name": owner, "parts": len(starts), "data": part}
        client.index(index=INDEX, id=f"{name}-{number}", body=body)
    client.indices.refresh(index=INDEX)


def load(client: OpenSearch, model: str) -> Model:
    with suppress(OSError):
        if fingerprint(data := cache_path(model).read_bytes()) == model:
            return tensors.loads(Model, data)
    if fingerprint(data := _download(client, model)) != model:
        raise _damaged(model)
    cache(model, data)
    return tensors.loads(Model, data)


def is_whole(client: OpenSearch, model: str) -> bool:
    """In the cluster, where other machines get it. This one's cache may have outlived it."""
    with suppress(ModelError):
        return fingerprint(_download(client, model)) == model
    return False


def load_graph(client: OpenSearch, model: str) -> PackedGraph:
    return tensors.loads(PackedGraph, _download(client, f"{model}-graph"))


def document(client: OpenSearch, id: str) -> Json | None:
    with suppress(NotFoundError):
        found: Json = client.get(index=INDEX, id=id)
        return found
    return None


def stored_for(client: OpenSearch, owner: str) -> set[str]:
    return {hit["fields"]["model"][0] for hit in _found(client, "name", owner)}


def _found(client: OpenSearch, field: str, value: str) -> list[Json]:
    client.indices.refresh(index=INDEX, ignore_unavailable=True)
    body = {"query": {"term": {field: value}}, "size": 10_000, "_source": False, "docvalue_fields": ["model"]}
    hits: list[Json] = client.search(index=INDEX, body=body, ignore_unavailable=True)["hits"]["hits"]
    return hits


def delete(client: OpenSearch, model: str) -> None:
    """Part by part: on a full disk, a delete by query would keep trying for eight minutes."""
    for script in schema.script_ids(model).values():
        client.delete_script(id=script, ignore=404)
    for part in _found(client, "model", model):
        client.delete(index=INDEX, id=part["_id"], ignore=404)
    client.indices.refresh(index=INDEX, ignore_unavailable=True)
    with suppress(OSError):
        for path in cache_path(model).parent.glob(f"{model}.*"):
            path.unlink()


def _download(client: OpenSearch, name: str) -> bytes:
    with progress.step("Fetching the model"), suppress(NotFoundError, zlib.error):
        parts = [client.get(index=INDEX, id=f"{name}-0")["_source"]]
        parts += [
            client.get(index=INDEX, id=f"{name}-{number}")["_source"]
            for number in range(1, parts[0]["parts"])
        ]
        return zlib.decompress(b"".join(base64.b64decode(part["data"]) for part in parts))
    raise _damaged(name)


def _damaged(name: str) -> ModelError:
    return ModelError(
        f"Model {name} is missing or damaged in {INDEX!r}. Restore that, or run `gistbit refit`."
    )


def cache_name(model: str, suffix: str) -> str:
    """Of a file in the folder CACHE, which goes when the model goes."""
    if not re.fullmatch("[0-9a-f]+", model):  # it comes from the cluster, and must not steer a path
        raise ModelError(f"The index names its model {model!r}, which is no fingerprint.")
    return f"{model}.{suffix}"


def cache_path(model: str, suffix: str = "safetensors") -> Path:
    name = cache_name(model, suffix)
    return settings.private_folder(CACHE) / name


def cache(model: str, data: bytes, suffix: str = "safetensors") -> None:
    """A machine with a read-only disk still searches."""
    with suppress(OSError), replacing(cache_path(model, suffix)) as file:
        file.write(data)
