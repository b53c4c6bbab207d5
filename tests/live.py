"""Indexes that are the user's, their writers, and the check that every code matches its text."""

import random
import threading
from contextlib import contextmanager
from itertools import count
from unittest.mock import patch

import pytest
from opensearchpy import helpers

from gistbit import Index
from gistbit.hashing.codes import to_base64
from gistbit.ingest import rewrite
from gistbit.store import attachments, catalog, rolling, schema
from tests.samples import products


def fill(client, name, rows, **body):
    """As its owner would, with no word of gistbit. A row may have `_id` and `_routing`."""
    client.indices.create(index=name, body=body)
    helpers.bulk(client, rows, index=name, refresh=True)


def rows(number):
    return [{"_id": row.pop("id"), **row} for row in products(number)]


def hits(client, name):
    """Every document, by id, with its version."""
    client.indices.refresh(index=name)
    found = list(helpers.scan(client, {"version": True, "seq_no_primary_term": True}, index=name, size=5_000))
    assert len({hit["_id"] for hit in found}) == len(found)
    return {hit["_id"]: hit for hit in found}


def theirs(client, name):
    return {id: schema.users_part(hit["_source"]) for id, hit in hits(client, name).items()}


def wrong_codes(index, name=None):
    """The ids whose code is not that of their text, by the index's model as it is now."""
    index = Index(index.name, index.client)
    meta, sources = (
        index.meta,
        {id: hit["_source"] for id, hit in hits(index.client, name or index.name).items()},
    )
    texts = [schema.text_of(source, meta.text) for source in sources.values()]
    return [
        id
        for (id, source), text, code in zip(
            sources.items(), texts, index.model.encode(texts).codes, strict=True
        )
        if (source.get("gistbit") or {}).get(meta.code_key) != (to_base64(code) if text else None)
    ]


@contextmanager
def writing(client, name, ids):
    """A writer with external versions, who writes, changes and deletes. Yields what should be stored."""
    stop, rng, failures = threading.Event(), random.Random(1), []
    found = hits(client, name)
    expected = {id: schema.users_part(hit["_source"]) for id, hit in found.items()}
    versions = {id: hit["_version"] for id, hit in found.items()}
    titles = [row["title"] for row in products(500)]

    def write():
        for number in count():
            if stop.wait(0.002):
                return
            id = rng.choice([*rng.choices(ids, k=3), f"new-{number}"])
            versions[id] = versions.get(id, 0) + 1
            address = {"index": name, "id": id, "version": versions[id], "version_type": "external"}
            try:
                if rng.random() < 0.2 and id in expected:
                    client.delete(**address)
                    del expected[id]
                else:
                    expected[id] = {"title": rng.choice(titles), "number": number}
                    client.index(**address, body=expected[id])
            except Exception as error:
                failures.append(error)

    (thread := threading.Thread(target=write)).start()
    try:
        yield expected
    finally:
        stop.set()
        thread.join()
    assert failures == []


def remove_all(client, name):
    """Whatever a test made under names that start with this one."""
    everything = {"index": f"{name}*,gistbit-{name}*", "expand_wildcards": "all"}
    for stream in client.indices.get_data_stream(name=f"{name}*")["data_streams"]:
        client.indices.delete_data_stream(name=stream["name"])
    for index in client.indices.get_settings(**everything):
        client.indices.put_settings(index=index, body={"index.blocks.read_only": False}, ignore=429)
        client.indices.delete(index=index)
    client.indices.delete_index_template(name=f"{name}*", ignore=404)
    client.indices.delete_template(name=f"{name}*", ignore=404)
    for attached in filter(lambda one: one.startswith(name), attachments.read(client)):
        rolling.remove(client, attached)
        attachments.change(client, attached, lambda _: None)
        catalog.sweep_models(client, attached)
    catalog.sweep_models(client, name)


@contextmanager
def interrupted(after):
    """The block is stopped by Ctrl-C, once this many batches are written."""
    real, calls = rewrite.write, count()

    def write(*arguments):
        if next(calls) >= after:
            raise KeyboardInterrupt
        return real(*arguments)

    with patch.object(rewrite, "write", write), pytest.raises(KeyboardInterrupt):
        yield
