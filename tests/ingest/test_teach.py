"""The user's own knowledge, in a live index."""

import networkx as nx
import pytest

from gistbit import GistbitError, Index
from gistbit.ingest import pipeline, teach
from gistbit.store import models
from tests.live import interrupted, wrong_codes
from tests.samples import ids, stored, titles

DOCUMENTS = [
    {"id": "tv", "text": "television with stand", "price": 1},
    {"id": "zorb", "text": "zorblax 200", "price": 2},
    {"id": "pear", "text": "pear tart", "price": 3},
]


@pytest.fixture
def index(create):
    return create(DOCUMENTS, text="text")


@pytest.fixture
def synonyms(tmp_path):
    (path := tmp_path / "synonyms.txt").write_text("telly, television, idiot box\n")
    return path


@pytest.mark.parametrize("mode", ["bm25", "hybrid", "rerank"])
def test_a_synonym_works_at_once_even_for_a_client_that_is_running(index, synonyms, mode):
    running, encoder = Index(index.name, index.client), index.meta.encoder
    assert ids(running.search("idiot box", mode="bm25")) == []
    assert index.teach(synonyms).edges == 6
    (hit, *_) = running.search("Idiot Box", mode=mode, explain=True)
    assert (hit.id, hit.reasons.words, running.meta.encoder) == ("tv", ["television"], encoder)
    assert running.search("telly stand", mode="bm25", facets=["price"]).facets == {"price": {1: 1}}


def test_an_isa_edge_reaches_the_stored_documents_and_leaves_their_fields_alone(index):
    assert index.teach(nx.DiGraph([("Zorblax", "Pears")])).documents == 1
    assert set(ids(index.search("anything", filters=["concept=Fruit"]))) == {"zorb", "pear"}
    assert [{**stored(index)[row["id"]], "gistbit": 0} for row in DOCUMENTS] == [
        {**row, "gistbit": 0} for row in DOCUMENTS
    ]
    assert index.teach([], replace=True).documents == 1
    assert ids(index.search("anything", filters=["concept=fruit"])) == ["pear"]


@pytest.mark.parametrize("relation", ["isa", "synonym"])
@pytest.mark.parametrize("when", ["at the fit", "later"])
def test_a_term_that_the_teacher_never_saw_gets_the_code_of_its_meaning(client, name, quick, relation, when):
    rows = [*titles(), {"id": "new", "title": "Qwolzib 200"}]
    graph = nx.DiGraph([("qwolzib", "puppy", {"relation": relation})])
    index = Index.create(name, rows, text="title", client=client, kb=graph if when == "at the fit" else ())
    if when == "later":
        assert "new" not in ids(index.search("dog", mode="hash"))
        index.teach(graph)
    assert "new" in ids(index.search("dog", mode="hash"))


def test_the_graph_can_be_read_edited_and_stored(index):
    graph = index.graph()
    assert set(graph.successors("pear")) == {"fruit", "food"}
    graph.remove_edge("pear", "fruit")
    graph.add_edge("zorblax", "fruit")
    index.teach(graph)
    assert ids(index.search("anything", filters=["concept=fruit"])) == ["zorb"]


def test_what_was_taught_outlives_a_replace_unless_it_is_given_anew(index, create, synonyms):
    index.teach(synonyms)
    assert ids(create(DOCUMENTS, text="text", replace=True).search("telly", mode="bm25")) == ["tv"]
    anew = create(DOCUMENTS, text="text", replace=True, kb=nx.DiGraph([("a1", "b1")]))
    assert ids(anew.search("telly", mode="bm25")) == []


def test_a_write_made_meanwhile_stands(index, monkeypatch):
    def annotations(*arguments):
        monkeypatch.setattr(pipeline, "annotations", real)
        index.client.index(index=index.name, id="zorb", body={"text": "newer"})
        return real(*arguments)

    real = pipeline.annotations
    monkeypatch.setattr(pipeline, "annotations", annotations)
    index.teach(nx.DiGraph([("zorblax", "pear")]))
    assert stored(index)["zorb"]["text"] == "newer"
    assert ids(index.search("anything", filters=["concept=fruit"])) == ["pear"]


def test_an_import_that_is_cut_short_is_pending_and_a_sync_finishes_it(index):
    with interrupted(after=0):
        index.teach(nx.DiGraph([("zorblax", "pear")]))
    assert (index.status().pending, index.sync(), wrong_codes(index)) == (1, 1, [])


def test_of_two_imports_at_once_one_is_refused_and_no_model_is_left_behind(index, synonyms, monkeypatch):
    def compile_graph(graph):
        monkeypatch.setattr(teach, "compile_graph", real)
        Index(index.name, index.client).teach(synonyms)
        return real(graph)

    def stored_models():
        body = {"size": 0, "aggs": {"all": {"terms": {"field": "model", "size": 1_000}}}}
        return index.client.search(index=models.INDEX, body=body)["aggregations"]["all"]["buckets"]

    real, before = teach.compile_graph, len(stored_models())
    monkeypatch.setattr(teach, "compile_graph", compile_graph)
    with pytest.raises(GistbitError, match="Another run changed"):
        index.teach(nx.DiGraph([("zorblax", "pear")]))
    assert (ids(index.search("telly", mode="bm25")), len(stored_models())) == (["tv"], before)


def test_many_synonyms_in_a_long_query_stay_within_the_clusters_limits(index):
    words = [f"w{number}" for number in range(150)]
    index.teach(
        nx.DiGraph([(one, other, {"relation": "synonym"}) for one in words for other in [*words, "tart"]])
    )
    assert ids(index.search("w7", mode="bm25")) == ["pear"]
    assert len(index.search(" ".join(words), facets=["price"], highlight=True).facets) == 1
