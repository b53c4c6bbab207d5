"""A new model for a live index."""

import threading

import networkx as nx
import pytest

from gistbit import Index
from gistbit.errors import InputError
from gistbit.ingest import load, pipeline
from gistbit.store import models
from tests.live import fill, hits, interrupted, rows, theirs, writing, wrong_codes
from tests.samples import ids, products, titles


@pytest.fixture(params=["made", "attached"])
def index(request, client, name, create, attach):
    if request.param == "made":
        return create(rows(3_000), text="title")
    fill(client, name, rows(3_000))
    return attach()


def test_searches_and_writes_go_on_and_no_query_meets_another_models_codes(index, client):
    old, running, done, seen = index.meta, Index(index.name, client), threading.Event(), []
    quiet = [row["title"] for row in products(3_000)][1::300]

    def search():
        while not done.is_set():
            for text in quiet:
                try:
                    seen.append(running.search(text, 1, "hash")[0].distance)
                except Exception as error:
                    seen.append(repr(error))

    (thread := threading.Thread(target=search)).start()
    try:
        with writing(client, index.name, [str(number) for number in range(0, 3_000, 20)]) as expected:
            index.refit(bits=128, seed=1)
    finally:
        done.set()
        thread.join()
    index.sync()
    assert set(seen) == {0}
    assert (running.search(quiet[0], 1, "hash")[0].distance, running.model.encoder.bits) == (0, 128)
    assert (theirs(client, index.name), wrong_codes(index)) == (expected, [])
    assert models.stored_for(client, index.name) == {index.meta.model} != {old.model}


def test_one_that_is_cut_short_leaves_the_old_model_serving_and_goes_on_later(index):
    old = index.meta
    with interrupted(after=2):
        index.refit(bits=64)
    begun, state = index.meta.next, index.status()
    assert (state.model, state.pending, wrong_codes(index)) == (old.model, 0, [])
    assert "not finished" in state.refit
    with pytest.raises(InputError, match="finish it first"):
        index.teach(nx.DiGraph([("a1", "b1")]))
    index.refit()
    assert (index.meta.model, index.meta.bits, wrong_codes(index)) == (begun.model, 64, [])


def test_other_options_drop_the_one_that_was_begun_and_old_codes_do_not_pile_up(index, client):
    with interrupted(after=2):
        index.refit()
    index.refit(bits=96)
    index.refit()
    assert (models.stored_for(client, index.name), wrong_codes(index)) == ({index.meta.model}, [])
    assert {len(hit["_source"]["gistbit"]) for hit in hits(client, index.name).values()} == {6}


def test_the_old_model_encodes_only_what_lacks_its_code(index, client, monkeypatch):
    def annotations(texts, model, fit):
        encoded.extend(text for text in texts if fit.model == old.model)
        return real(texts, model, fit)

    index.refit()  # so that each document has the parts of two models to choose from
    real, old, before, encoded = pipeline.annotations, index.meta, hits(client, index.name), []
    client.update(index=index.name, id="7", body={"doc": {"title": "pear tart"}})
    monkeypatch.setattr(pipeline, "annotations", annotations)
    index.refit()
    assert (encoded, wrong_codes(index)) == (["pear tart"], [])
    was, now = (found["8"]["_source"]["gistbit"] for found in (before, hits(client, index.name)))
    assert now[old.code_key] == was[old.code_key]
    assert (now["cell"][0], now["text_hash"][0]) == (was["cell"][1], was["text_hash"][1])


def test_one_that_was_begun_starts_anew_if_only_this_machine_still_has_its_model(index, client):
    with interrupted(after=1):
        index.refit()
    client.delete(index=models.INDEX, id=f"{index.meta.next.model}-0")
    index.refit()
    assert (index.meta.generation, models.is_whole(client, index.meta.model)) == (2, True)


def test_an_addition_that_a_refit_overtakes_gets_the_new_codes(index, client, monkeypatch):
    real = load.load

    def overtaken(*arguments):
        Index(index.name, client).refit()
        return real(*arguments)

    monkeypatch.setattr(load, "load", overtaken)
    index.add([{"_id": "late", "title": "pear tart"}])
    assert (wrong_codes(index), ids(index.search("pear tart", 1, "hash"))) == ([], ["late"])


def test_knowledge_label_and_weight_carry_over(create, gistbit):
    index = create(titles(), text="title", label="topic", kb=nx.DiGraph([("zorblax", "pear")]))
    index.set_weight(0.8)
    index.add([{"id": "z", "title": "zorblax"}])
    assert gistbit("refit", index.name).code == 0
    assert (index.meta.generation, index.meta.label, index.meta.weight) == (1, "topic", 0.8)
    assert "z" in ids(index.search("zorblax", filters=["concept=fruit"]))


def test_a_lost_model_is_made_anew_from_the_documents(index, client):
    models.delete(client, index.meta.model)
    assert "cannot be read" in index.status().refit
    Index(index.name, client).refit()
    assert wrong_codes(index) == []


def test_cells_are_probed_by_the_new_models_names(create):
    index = create(products(21_000), text="title")
    index.refit(seed=1)
    text = next(products(1))["title"]
    assert "probe" in index.request(text)["params"]
    assert index.search(text, 1, "hash")[0].distance == 0


def test_status_tells_drift_from_more_of_the_same(create, gistbit):
    documents = list(products(4_000))
    index = create(documents[:3_000], text="title")
    index.add(documents[3_000:])
    assert (index.status().drift < 0.05, index.status().refit) == (True, None)
    index.add([{"title": f"{row['title']} {number}"} for row in titles() for number in "abcd"])
    assert f"gistbit refit {index.name}" in gistbit("status", index.name).out
    index.refit()
    assert index.status().refit is None
