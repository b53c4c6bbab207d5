"""The gateway's rewriting, of any JSON and any Unicode."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.gateway import operations
from gistbit.ingest.pipeline import annotations
from gistbit.store import exact
from gistbit.text.normalize import mend
from tests.gateway.running import clause, scores

TEXT = st.text(st.characters(codec=None) | st.sampled_from('"\\{}\n\ud83d'), max_size=30)
KEYS = TEXT | st.sampled_from(["title", "gistbit", "gistbit.cell", "doc"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
DSL = st.sampled_from(
    ["query", "bool", "must", "filter", "gistbit", "match", "like", "mode", "sort", "size", "aggs"]
)
SEARCHES = st.recursive(
    JSON | TEXT.map(clause),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(DSL, inner, max_size=3),
    max_leaves=6,
)


def same(value):
    """Two halves of an emoji that meet become one."""
    return json.loads(json.dumps(value))


@pytest.fixture(scope="module")
def meta(dated):
    return dated.meta


@given(st.dictionaries(KEYS, JSON))
def test_what_is_parsed_is_written_again_the_same(value):
    assert json.loads(exact.written(exact.parsed(json.dumps(value).encode()))) == same(value)


@given(
    st.lists(st.tuples(st.sampled_from(["index", "update"]), st.dictionaries(KEYS, JSON), TEXT), max_size=4)
)
def test_a_bulk_keeps_the_users_fields_and_gets_the_codes_of_its_texts(dated, meta, given):
    documents = [same(fields | {"title": title}) for _, fields, title in given]
    lines = [
        line
        for (kind, *_), document in zip(given, documents, strict=True)
        for line in ({kind: {"_id": "1"}}, {"doc": document} if kind == "update" else document)
    ]
    writes = operations.read_bulk("".join(f"{json.dumps(line)}\n" for line in lines).encode(), dated.name, {})
    operations.annotate(writes, meta, [dated.model])
    sent = list(map(json.loads, operations.bulk_body(writes).split(b"\n")[:-1]))
    assert sent[::2] == lines[::2]
    for action, body, document in zip(sent[::2], sent[1::2], documents, strict=True):
        stored, text = body["doc"] if "update" in action else body, mend(document["title"].strip())
        assert stored.pop("gistbit", None) == (annotations([text], dated.model, meta)[0] if text else None)
        assert stored == {key: value for key, value in document.items() if key.split(".")[0] != "gistbit"}


@given(TEXT)
def test_any_text_finds_what_it_finds_from_python(gateway, dated, text):
    found = scores(gateway.post(f"/{dated.name}/_search", {"query": clause(text)}))
    assert found == pytest.approx({hit.id: hit.score for hit in dated.search(same(text))})


@given(st.dictionaries(DSL, SEARCHES, min_size=1, max_size=3))
def test_any_search_gets_hits_or_a_reason_and_no_fault_of_the_gateways(gateway, dated, body):
    reply = gateway.send("POST", f"/{dated.name}/_search", body)
    assert ("hits" if reply.status == 200 else "error") in reply.json()
    assert reply.status < 500 or b"gistbit_" not in reply.data
