"""Indexes of the first titles of the scale set, gistbit's and plain ones. Each is made once in a run."""

import base64
import gzip
import time
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import orjson
from opensearchpy import helpers

from benchmarks import phases
from benchmarks.results import Figures
from gistbit import Index, connect
from gistbit.settings import private_folder
from gistbit.store import models

BULK = 5_000
CALM_SECONDS = 12  # with no merge; OpenSearch reports a store's size from a cache that lasts for 10
_PLAIN = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1},
    "mappings": {"properties": {"text": {"type": "text", "analyzer": "english"}}},
}


@dataclass(frozen=True)
class Size:
    titles: int
    shards: int

    def __str__(self) -> str:
        return f"{self.titles}x{self.shards}"

    @classmethod
    def parse(cls, text: str) -> Self:
        titles, shards = map(int, text.split("x"))
        return cls(titles, shards)


def lines(path: Path) -> Iterator[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8", newline="\n") as file:
        yield from filter(None, map(str.strip, file))


def forget_classifiers(index: Index) -> None:
    """So that the next one is learned, and not read from the cache."""
    for path in private_folder(models.CACHE).glob(models.cache_name(index.meta.model, "blend-*")):
        path.unlink()


class Builds:
    def __init__(self, folder: Path, cleanup: ExitStack, keep: bool) -> None:
        self.client = connect()
        self._source = folder / "titles.txt.gz"
        self.titles, self.queries = list(lines(self._source)), list(lines(folder / "queries.txt"))
        self._scratch = Path(cleanup.enter_context(TemporaryDirectory()))
        self._cleanup = ExitStack() if keep else cleanup  # one that is never closed deletes nothing
        self._keep = keep
        self._ours: dict[Size, tuple[Index, Figures]] = {}
        self._plain: dict[int, tuple[str, Figures]] = {}

    def capped(self, size: Size) -> Size:
        """So that a short file gives no figure under the name of a larger size."""
        return Size(min(size.titles, len(self.titles)), size.shards)

    def ours(self, size: Size) -> tuple[Index, Figures]:
        if (size := self.capped(size)) not in self._ours:
            index = Index(f"benchmark-scale-{size}", self.client)
            figures = phases.index(index.name, self._file(size.titles), size.shards)
            self._cleanup.callback(self.discard, size)
            self._ours[size] = index, figures
            figures |= self._stored(index.name) | {"model_bytes": self._model_bytes(index.meta.model)}
        return self._ours[size]

    def discard(self, size: Size) -> None:
        if not self._keep and (built := self._ours.pop(self.capped(size), None)):
            built[0].delete()

    def plain(self, size: Size) -> tuple[str, Figures]:
        """The same titles with no code: one text field and one shard, by raw bulk requests."""
        if (count := self.capped(size).titles) not in self._plain:
            name, titles = f"benchmark-plain-{count}", lines(self._file(count))
            self.client.indices.delete(index=name, ignore=404)
            self.client.indices.create(index=name, body=_PLAIN)
            self._cleanup.callback(self.client.indices.delete, index=name)
            start = time.perf_counter()
            while batch := list(islice(titles, BULK)):
                body = b"".join(b'{"index":{}}\n%b\n' % orjson.dumps({"text": title}) for title in batch)
                if self.client.bulk(index=name, body=body, filter_path="errors")["errors"]:
                    raise RuntimeError(f"The cluster refused some titles for {name}.")
            self.client.indices.refresh(index=name)
            self._plain[count] = name, {"seconds": time.perf_counter() - start} | self._stored(name)
        return self._plain[count]

    def _file(self, count: int) -> Path:
        if count == len(self.titles):
            return self._source
        if not (path := self._scratch / f"titles-{count}.txt.gz").exists():
            path.write_bytes(gzip.compress("\n".join([*self.titles[:count], ""]).encode(), 1))
        return path

    def _stored(self, name: str) -> Figures:
        """As loaded: the merges that the load began may finish, and none is forced."""
        calm = 0
        while calm < CALM_SECONDS:
            self.client.indices.flush(index=name)
            self.client.indices.refresh(index=name)
            time.sleep(1)
            stats = self.client.indices.stats(index=name)["_all"]["primaries"]
            calm = 0 if stats["merges"]["current"] else calm + 1
        return {
            "documents": self.client.count(index=name)["count"],
            "bytes": stats["store"]["size_in_bytes"],
            "segments": stats["segments"]["count"],
        }

    def _model_bytes(self, model: str) -> int:
        parts = helpers.scan(self.client, {"query": {"term": {"model": model}}}, index=models.INDEX, size=4)
        return sum(len(base64.b64decode(part["_source"].get("data", ""))) for part in parts)
