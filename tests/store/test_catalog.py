import threading

import pytest

from gistbit import Index
from gistbit.errors import ClusterError, InputError, ModelError, NotFoundError
from gistbit.ingest import load
from gistbit.search_templates.templates import Mode
from gistbit.store import builds as own
from gistbit.store import catalog, models, schema
from gistbit.store.meta import Meta
from tests.samples import ids, titles

OLD = [{"id": "old", "text": "apple pie"}, {"id": "old2", "text": "pear tart"}]
NEW = [{"id": "new", "body": "apple cake"}]


def builds(client, name):
    return list(client.indices.get(index=f"gistbit-{name}-*"))


def has_model(client, model):
    parts = client.count(index=models.INDEX, body={"query": {"term": {"model": model}}})["count"]
    return parts > 0 or client.get_script(id=schema.script_ids(model)["distance"], ignore=404)["found"]


@pytest.mark.parametrize(
    "bad", ["News", "a b", "*", "a,b", "_all", "-a", ".kibana", "", "a/b", "a:b", "a" * 201]
)
def test_a_bad_name_is_refused(bad):
    with pytest.raises(InputError, match="cannot name an index"):
        Index(bad)


def test_another_machine_needs_only_the_cluster_and_then_caches_the_model(
    news, client, tmp_path, monkeypatch
):
    monkeypatch.setenv("GISTBIT_HOME", str(tmp_path))
    expected = news.search("cheap flights")
    assert Index(news.name, client).search("cheap flights") == expected
    (cached,) = (tmp_path / "models").iterdir()
    with monkeypatch.context() as patch:
        patch.delattr(models, "_download")
        assert Index(news.name, client).search("cheap flights") == expected
    cached.write_bytes(cached.read_bytes()[:-1] + b"!")
    assert Index(news.name, client).search("cheap flights") == expected


def test_a_damaged_model_is_reported_and_can_be_replaced(create, client, tmp_path, monkeypatch):
    index = create(OLD)
    client.update(index=models.INDEX, id=f"{index.meta.model}-0", body={"doc": {"data": "AAAA"}})
    monkeypatch.setenv("GISTBIT_HOME", str(tmp_path))
    with pytest.raises(ModelError, match="missing or damaged"):
        Index(index.name, client).search("apple")
    assert ids(create(NEW, replace=True).search("apple")) == ["new"]


@pytest.mark.parametrize("mode", Mode)
def test_a_client_follows_a_replaced_index(create, client, mode):
    index = create(OLD)
    old_model = index.meta.model
    create(NEW, replace=True)
    assert ids(index.search("apple", mode=mode)) == ["new"]
    assert len(builds(client, index.name)) == 1
    assert not has_model(client, old_model)


def test_a_client_follows_a_replace_that_only_renames_the_text_field(create):
    index = create([{"id": 1, "before": "apple"}])
    assert index.search("apple", mode="bm25")
    create([{"id": 1, "after": "apple"}], replace=True)
    assert index.search("apple", mode="bm25")


def test_searches_never_fail_or_come_back_empty_during_swaps(create):
    index, done, seen = create(OLD), threading.Event(), set()

    def search():
        while not done.is_set():
            try:
                seen.add(tuple(ids(index.search("apple", 1))))
            except Exception as error:
                seen.add(repr(error))

    (thread := threading.Thread(target=search)).start()
    try:
        for documents in (NEW, OLD, NEW):
            create(documents, replace=True)
    finally:
        done.set()
        thread.join()
    assert seen == {("old",), ("new",)}


@pytest.mark.parametrize("failure", [KeyboardInterrupt, ClusterError])
def test_a_failed_replace_leaves_the_old_index_serving_and_nothing_behind(
    create, client, monkeypatch, failure
):
    index, attempted = create(OLD), []

    def fail(_, name, member, meta, *__):
        attempted.append(meta.model)
        raise failure

    monkeypatch.setattr(load, "load", fail)
    with pytest.raises(failure):
        create(NEW, replace=True)
    assert ids(Index(index.name, client).search("apple", 1)) == ["old"]
    assert len(builds(client, index.name)) == 1
    assert not has_model(client, attempted[0])


def test_what_a_killed_run_left_is_swept_by_the_next(create, client, name):
    meta = Meta(name, ["text"], model="0" * 16)
    own.create(client, f"gistbit-{name}-20200101000000-000000", meta, {}, 1)
    assert name not in catalog.names(client)
    create(OLD)
    assert builds(client, name) == [catalog.require(client, name).build]


def test_of_two_runs_that_overlap_one_wins_whole(create, client, name, monkeypatch):
    real = load.load

    def overtaken(*arguments):
        monkeypatch.setattr(load, "load", real)
        create(NEW)
        return real(*arguments)

    monkeypatch.setattr(load, "load", overtaken)
    with pytest.raises(ClusterError, match="Another run"):
        create(OLD)
    assert ids(Index(name, client).search("apple")) == ["new"]
    assert len(builds(client, name)) == 1


def test_an_existing_index_is_replaced_only_on_request(create):
    index = create(OLD)
    with pytest.raises(InputError, match="replace=True"):
        create(NEW)
    assert index.status().documents == 2


def test_someone_elses_index_is_never_touched(create, client, name):
    client.index(index=name, id="1", body={"text": "theirs"})
    for attempt in (
        lambda: create(OLD, replace=True),
        Index(name, client).delete,
        lambda: Index(name, client).add(OLD),
    ):
        with pytest.raises(InputError, match="gistbit did not make it"):
            attempt()
    assert client.get(index=name, id="1")["_source"] == {"text": "theirs"}
    client.indices.delete(index=name)


def test_the_users_alias_keeps_its_filter_through_a_replace_and_cannot_delete(create, client, name):
    create(titles(), text="title")
    client.indices.put_alias(
        index=builds(client, name), name=f"{name}-pets", body={"filter": {"term": {"topic": "pets"}}}
    )
    create(titles()[:200], text="title", replace=True)
    pets = Index(f"{name}-pets", client)
    assert {hit.source["topic"] for hit in pets.search("apple")} == {"pets"}
    with pytest.raises(InputError, match="another name for"):
        pets.delete()


def test_a_shared_model_goes_with_the_last_index_that_names_it(create, client, name):
    one = create(OLD)
    model, (mapping,) = one.meta.model, client.indices.get_mapping(index=name).values()
    client.indices.create(
        index=f"{name}-restored", body={"mappings": {"_meta": mapping["mappings"]["_meta"]}}
    )
    one.delete()
    assert has_model(client, model)
    client.indices.delete(index=f"{name}-restored")
    catalog.remove_models(client, {model})
    assert not has_model(client, model)
    with pytest.raises(NotFoundError, match="no index named"):
        one.search("apple")


@pytest.mark.filterwarnings("error::opensearchpy.OpenSearchWarning")
def test_no_system_index_is_read(create, client, name):
    index = create(OLD)
    task = client.update_by_query(index=name, wait_for_completion=False)["task"]  # which makes `.tasks`
    client.tasks.get(task_id=task, wait_for_completion=True)
    model = index.meta.model
    index.delete()
    assert not has_model(client, model)


def test_lost_templates_and_scripts_are_stored_again(create, client):
    index = create(OLD)
    for script in ("gistbit-hybrid", *schema.script_ids(index.meta.model).values()):
        client.delete_script(id=script)
        assert ids(index.search("apple", 1)) == ["old"]


def test_documents_written_around_us_are_pending_and_found_by_their_words(create, client):
    index = create([*OLD, {"id": "blank", "text": ""}])
    client.index(index=index.name, id="raw", body={"text": "plum jam"}, refresh=True)
    assert (index.status().documents, index.status().pending) == (4, 1)
    assert {hit.id: hit.distance for hit in index.search("plum jam")}["raw"] is None
    assert set(ids(index.search("plum jam", mode="hash"))) == {"old", "old2"}
