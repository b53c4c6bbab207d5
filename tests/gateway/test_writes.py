import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit import Index
from gistbit.ingest.pipeline import annotations
from gistbit.store import models, schema
from tests.gateway.running import clause, found
from tests.samples import quick_fits, titles


def made(client, name, rows, text):
    with quick_fits():
        return Index.create(name, rows, text=text, client=client, teacher=None, replace=True)


@pytest.fixture(scope="module")
def simple(client):
    yield (index := made(client, "test-writes", titles()[:30], "title"))
    index.delete()


@pytest.fixture(scope="module")
def joined(client):
    """Two text fields, one of them dotted."""
    rows = [{"title": row["title"], "about": {"tags": [row["topic"]]}} for row in titles()[:30]]
    yield (index := made(client, "test-joined", rows, ["title", "about.tags"]))
    index.delete()


def checked(index, id, **params):
    """The user's part of a stored document, whose code must be the one that Python gives its text."""
    source = index.client.get(index=index.name, id=id, **params)["_source"]
    text, ours = schema.text_of(source, index.meta.text), source.pop("gistbit", None)
    assert ours == (annotations([text], index.model, index.meta)[0] if text else None)
    return source


SCRIPT = {"source": "ctx._source.title = params.to", "params": {"to": "a mouse squeaks"}}
HISTORY = [
    ("PUT", "_create/h", {"title": "apple pie", "n": 1}),
    ("PUT", "_create/h", {"title": "refused"}),
    ("PUT", "_doc/h", {"title": "click the mouse", "about": {"tags": ["a", "b"]}, "n": 2}),
    ("POST", "_update/h", {"doc": {"title": "new york times"}}),
    ("POST", "_update/h", {"doc": {"title": "new york times"}}),
    ("POST", "_update/h", {"doc": {"n": 3}}),
    ("POST", "_update/h", {"doc": {"about": {"tags": ["cat"]}}}),
    ("POST", "_update/h", {"script": SCRIPT}),
    ("POST", "_update/h//", {"doc": {"title": "new york"}}),
    ("POST", "_update/h", {"script": "ctx._source.n += 1"}),
    ("POST", "_update/h", {"doc": {"title": " ", "about": None}}),
    ("POST", "_update/h", {"doc": {"title": "pear"}}),
    ("POST", "_update/h", {"script": "ctx._source.remove('title')"}),
    ("DELETE", "_doc/h", None),
    ("POST", "_update/h", {"doc": {"title": "absent"}}),
    ("POST", "_update/h", {"doc": {"title": "cat"}, "doc_as_upsert": True}),
    ("DELETE", "_doc/h", None),
    ("POST", "_update/h", {"doc": {"n": 1}, "upsert": {"title": "keyboard"}}),
    ("DELETE", "_doc/h", None),
    ("POST", "_update/h", {"script": SCRIPT, "scripted_upsert": True, "upsert": {}}),
    ("PUT", "_doc/h?version=90&version_type=external", {"title": "bake"}),
    ("POST", "_update/h", {"script": "ctx.op = 'delete'"}),
]


@pytest.mark.parametrize("which", ["simple", "joined"])
def test_the_code_follows_the_text_and_replies_are_those_of_a_plain_index(
    request, gateway, node, foreign, which
):
    index = request.getfixturevalue(which)
    for method, path, body in HISTORY:
        ours, plain = (
            gateway.send(method, f"/{index.name}/{path}", body),
            node.send(method, f"/{foreign}/{path}", body),
        )
        assert (ours.status, ours.json().keys()) == (plain.status, plain.json().keys()), (path, body)
        assert [ours.json().get(key) for key in ("result", "_version")] == [
            plain.json().get(key) for key in ("result", "_version")
        ]
        if (stored := node.send("GET", f"/{foreign}/_doc/h").json())["found"]:
            assert checked(index, "h") == stored["_source"]
            now = index.client.get(index=index.name, id="h")["_seq_no"]
            assert ours.json().get("_seq_no", now) == now
        else:
            assert not index.client.exists(index=index.name, id="h")


def test_a_bulk_request_mixes_indexes_kinds_and_failures(gateway, client, simple, joined, foreign):
    lines = [
        *({"index": {"_id": "b1"}}, {"title": "apple pie"}),
        *({"index": {"_index": foreign, "_id": "b1"}}, {"title": "apple pie"}),
        *({"create": {"_index": joined.name, "_id": "b1", "routing": "r"}}, {"title": "cat"}),
        *(
            {"update": {"_index": joined.name, "_id": "b1", "routing": "r"}},
            {"doc": {"about": {"tags": "pear"}}},
        ),
        *({"index": {"_id": "b2"}}, {"title": {"not": "text"}}),
        {"delete": {"_id": "1"}},
        *({"update": {"_id": "b1"}}, {"script": SCRIPT}),
        *({"index": {}}, {"title": "microsoft keyboard"}),
    ]
    body = gzip.compress("".join(json.dumps(line) + "\r\n" for line in lines).encode())
    reply = gateway.post(f"/{simple.name}/_bulk?refresh=true", body, {"Content-Encoding": "gzip"})
    outcomes = [next(iter(item.values())) for item in reply["items"]]
    assert [outcome["status"] for outcome in outcomes] == [201, 201, 201, 200, 400, 200, 200, 201]
    assert checked(simple, "b1") == {"title": "a mouse squeaks"}
    assert checked(joined, "b1", routing="r") == {"title": "cat", "about": {"tags": "pear"}}
    assert checked(simple, outcomes[-1]["_id"])
    assert client.get(index=foreign, id="b1")["_source"] == {"title": "apple pie"}
    assert "b1" in found(
        gateway.post(f"/{simple.name}/_search", {"query": clause("a mouse squeaks", mode="hash"), "size": 2})
    )


@pytest.mark.parametrize(
    "body", ['{"index": {}}\n{"title": "a"}', '{"index": {}}\n{"title": "a"}\nnonsense\n{}\n', ""]
)
def test_a_malformed_bulk_request_gets_the_clusters_own_refusal(gateway, node, simple, body):
    path = f"/{simple.name}/_bulk"
    assert gateway.post(path, body, status=[400]) == node.post(path, body, status=[400])


def test_a_users_fields_keep_their_bytes(gateway, node, simple):
    fields = '"price": 1.10,  "big":1.23456789012345678901234567890, "title": "half \\ud83d an emoji"'
    gateway.post(f"/{simple.name}/_doc/a%2Fb", "{" + fields + "}\n")
    stored = node.send("GET", f"/{simple.name}/_source/a%2Fb").data.decode()
    assert stored.startswith("{" + fields + ',"gistbit":{"concepts"')


@pytest.mark.parametrize(
    "update",
    [
        '"doc": {"title": "cat", %s}, "doc_as_upsert": true',
        '"script": "ctx._source.title = \'cat\'", "upsert": {%s}',
    ],
)
def test_an_update_changes_no_value(gateway, node, simple, foreign, update):
    values = '"float": 1.2345678E7, "one": 1E0, "half": "b\\ud83d"'
    for server, name in ((gateway, simple.name), (node, foreign)):
        server.send("DELETE", f"/{name}/_doc/values")
        for _ in range(2):
            server.post(f"/{name}/_update/values", "{" + update % values + "}")
    assert repr(sorted(checked(simple, "values").items())) == repr(
        sorted(node.send("GET", f"/{foreign}/_source/values").json().items())
    )


@pytest.mark.parametrize(
    "lines",
    [
        [{"update": {"_id": "odd", "_index": None}}, {"doc": {"title": "pear"}}],
        [{"update": {"_id": "odd"}}, {"doc": {"title": "pear"}}, {"index": {"_id": "dangling"}}],
        [{"index": {"_index": "_mapping"}}, {}, {"update": {"_id": "odd"}}, {"doc": {"title": "pear"}}],
    ],
)
def test_a_bulk_request_is_read_as_the_cluster_reads_it(gateway, simple, lines):
    gateway.post(f"/{simple.name}/_doc/odd", {"title": "keyboard"})
    gateway.post(f"/{simple.name}/_bulk", lines)
    assert checked(simple, "odd") == {"title": "pear"}


def test_a_final_pipeline_runs_once(gateway, client, create):
    index = create(titles()[:30], text="title")
    steps = [{"append": {"field": "log", "value": "x"}}, {"uppercase": {"field": "title"}}]
    client.ingest.put_pipeline(id="test-final", body={"processors": steps})
    client.indices.put_settings(index=index.name, body={"index.final_pipeline": "test-final"})
    reply = gateway.post(f"/{index.name}/_bulk?filter_path=errors", [{"index": {}}, {"title": "pear"}])
    assert checked(index, reply["items"][0]["index"]["_id"]) == {"title": "PEAR", "log": ["x"]}


def test_a_code_that_is_sent_back_with_a_new_text_is_made_anew(gateway, node, simple):
    old = json.dumps(simple.client.get(index=simple.name, id="2")["_source"]["gistbit"])
    gateway.post(f"/{simple.name}/_doc/2", f'{{"gistbit": {old}, "title": "cat", "price": 1.10}}')
    assert checked(simple, "2") == {"title": "cat", "price": 1.1}
    assert b"1.10" in node.send("GET", f"/{simple.name}/_source/2").data
    gateway.post(f"/{simple.name}/_update/2", f'{{"doc": {{"gistbit": {old}}}}}')
    assert checked(simple, "2")["title"] == "cat"
    gateway.post(f"/{simple.name}/_doc/2", f'{{"gistbit": {old}, "title": ""}}')
    assert checked(simple, "2") == {"title": ""}


@given(st.none() | st.text() | st.lists(st.text(), max_size=3) | st.integers(0, 99), st.booleans())
def test_any_text_is_stored_with_its_code(gateway, simple, title, as_update):
    path, body = (
        ("_update", {"doc": {"title": title}, "doc_as_upsert": True})
        if as_update
        else ("_doc", {"title": title})
    )
    gateway.post(f"/{simple.name}/{path}/any", body)
    assert checked(simple, "any") == {"title": title}


def test_an_immense_term_is_stored(gateway, simple):
    gateway.post(f"/{simple.name}/_doc/long", {"title": "x" * 40_000})
    assert checked(simple, "long")


def test_the_code_is_of_the_text_that_a_pipeline_leaves(gateway, client, simple):
    client.ingest.put_pipeline(
        id="test-cat",
        body={"processors": [{"gsub": {"field": "title", "pattern": "$", "replacement": " cat"}}]},
    )
    reply = gateway.post(f"/{simple.name}/_doc?pipeline=test-cat", {"title": "pear"})
    client.ingest.delete_pipeline(id="test-cat")
    assert (checked(simple, reply["_id"]), reply["_version"]) == ({"title": "pear cat"}, 1)


def test_updates_of_one_document_at_once_lose_nothing_and_leave_the_right_code(gateway, joined):
    gateway.post(f"/{joined.name}/_doc/raced", {"title": "", "n": 0})

    def update(number):
        script = {
            "source": "ctx._source.n += 1; ctx._source.title += params.word",
            "params": {"word": f" w{number}" * (number % 2)},
        }
        gateway.post(f"/{joined.name}/_update/raced?retry_on_conflict=99", {"script": script})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update, range(40)))
    source = checked(joined, "raced")
    assert (source["n"], len(source["title"].split())) == (40, 20)


def test_a_write_just_after_a_replace_takes_the_new_model(gateway, create):
    for seed in (0, 1):
        index = create(titles()[:30], text="title", replace=True, seed=seed)
        gateway.post(f"/{index.name}/_doc/new", {"title": "apple pie"})
        assert checked(index, "new")


def test_with_no_model_a_text_is_stored_as_pending_and_keeps_no_old_code(gateway, client, create):
    index = create(titles()[:30], text="title")
    models.delete(client, index.meta.model)
    gateway.post(f"/{index.name}/_doc/new", {"title": "apple pie"})
    gateway.post(f"/{index.name}/_update/1", {"doc": {"title": "pear"}})
    gateway.post(f"/{index.name}/_update/2?refresh=true", {"script": SCRIPT})
    assert (index.status().documents, index.status().pending) == (31, 3)
    assert "missing or damaged" in gateway.error(f"/{index.name}/_search", {"query": clause("pear")}, 503)
