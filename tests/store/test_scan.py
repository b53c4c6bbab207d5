import pytest

from gistbit.errors import ClusterError
from gistbit.store.scan import scan
from tests.live import fill, rows

ALL = {"match_all": {}}


@pytest.fixture
def filled(client, name):
    fill(client, name, rows(500), settings={"number_of_shards": 2, "max_result_window": 70})
    return name


def test_every_document_comes_once_and_a_sample_is_about_its_size(client, filled):
    total, hits = scan(client, filled, ALL)
    assert (total, sorted(int(hit["_id"]) for hit in hits)) == (500, list(range(500)))
    assert 150 < len(list(scan(client, filled, ALL, size=200)[1])) < 250


def test_a_page_whose_reply_was_lost_is_an_error(client, filled, monkeypatch):
    def asked_twice(**request):
        monkeypatch.undo()
        client.scroll(**request)
        return client.scroll(**request)

    monkeypatch.setattr(client, "scroll", asked_twice)
    with pytest.raises(ClusterError, match=r"70 documents .* lost"):
        list(scan(client, filled, ALL)[1])
