import bz2
import gzip
import time
from datetime import UTC, datetime, timedelta
from xml.sax.saxutils import escape

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from opensearchpy import helpers

from gistbit.analysis import Fresh, Topic, Wikipedia
from gistbit.analysis.wikipedia import dump, times, w2c
from gistbit.analysis.wikipedia.categories import NO_PATH, Categories
from gistbit.errors import GistbitError, InputError
from tests.samples import quick_fits

PAGES = [
    (
        0,
        "Calcio",
        "Il '''calcio''' usa un [[pallone|pallone rotondo]].<ref>a</ref>\n[[Categoria:Sport di squadra|*]]",
    ),
    (
        0,
        "Rigore",
        "{{Info|a=b}}Un tiro dal dischetto. [[File:a.jpg|thumb|foto]] [[category : sport_di squadra]]",
    ),
    (
        0,
        "Risotto",
        "Piatto di riso. [[Categoria:Primi]] [[:Categoria:Sport|Altro]] "
        "<!-- [[Categoria:Sport]] --> [[Categoria:Bozze]]",
    ),
    (14, "Categoria:Sport di squadra", "[[Categoria:Sport]]"),
    (14, "Categoria:Sport", "[[Categoria:Sport di squadra]]"),
    (14, "Categoria:Primi", "[[Categoria:Cucina]]"),
    (14, "Categoria:Bozze", "__HIDDENCAT__ [[Categoria:Sport]]"),
    (10, "Template:Info", "[[Categoria:Sport]]"),
]
XML = (
    '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/"><siteinfo><namespaces>'
    '<namespace key="0"/><namespace key="14">Categoria</namespace></namespaces></siteinfo>'
    + "".join(
        f"<page><title>{title}</title><ns>{kind}</ns><revision><text>{escape(text)}</text></revision></page>"
        for kind, title, text in PAGES
    )
    + '<page><title>Football</title><ns>0</ns><redirect title="Calcio"/></page></mediawiki>'
).encode()
LABELS = ["Sport", "Cucina"]


@pytest.fixture(scope="module")
def wikipedia(client, tmp_path_factory):
    (path := tmp_path_factory.mktemp("dump") / "itwiki.xml.bz2").write_bytes(bz2.compress(XML))
    with quick_fits():
        loaded = Wikipedia.load(path, "test-wikipedia", client=client, replace=True)
    yield loaded
    loaded.index.delete()


@pytest.fixture
def posts(client, name):
    """`zorbo` is a goal on one day, and a dish on the next."""
    days = {"2024-03-01T12:00:00Z": "zorbo pallone dischetto", "2024-03-02T12:00:00Z": "zorbo riso piatto"}
    helpers.bulk(
        client,
        [{"body": text, "at": at} for at, text in days.items() for _ in range(3)],
        index=name,
        refresh=True,
    )
    return name


def two_streams(data):
    return bz2.compress(data[:500]) + bz2.compress(data[500:])


@pytest.mark.parametrize("pack", [bytes, bz2.compress, two_streams, gzip.compress])
def test_a_dump_gives_plain_articles_and_every_category(tmp_path, pack):
    (path := tmp_path / "dump").write_bytes(pack(XML))
    found = {
        one["_id"]: (one.get("text"), one["categories"], one.get("hidden")) for one in dump.documents(path)
    }
    assert found == {
        "Calcio": ("Il calcio usa un pallone rotondo.", ["Sport di squadra"], None),
        "Rigore": ("Un tiro dal dischetto.", ["Sport di squadra"], None),
        "Risotto": ("Piatto di riso. Altro", ["Primi", "Bozze"], None),
        "Category:Sport di squadra": (None, ["Sport"], False),
        "Category:Sport": (None, ["Sport di squadra"], False),
        "Category:Primi": (None, ["Cucina"], False),
        "Category:Bozze": (None, ["Sport"], True),
        "Category:Cucina": (None, [], False),
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (XML[:-30], "not a whole XML dump"),
        (bz2.compress(XML)[:-30], "ended before"),
        (b"id,title\n", "not a whole XML dump"),
        (b"<feed><doc/></feed>", "starts with <feed>"),
        (b"<mediawiki/>", "no articles"),
        (b'<!DOCTYPE a [<!ENTITY b "c">]><mediawiki/>', "DOCTYPE"),
        (bz2.compress(b"<mediawiki><page><text>" + b"a" * 2**25), "larger than"),
    ],
    ids=range(7),
)
def test_a_bad_dump_is_refused_and_makes_no_index(gistbit, client, name, tmp_path, content, message):
    (path := tmp_path / "dump.xml").write_bytes(content)
    assert message in gistbit("wikipedia", path, "--name", name).error
    assert not client.indices.exists(index=name)


def test_w2c_follows_its_formula(wikipedia):
    assert set(wikipedia.graph().edges) == {
        ("Sport di squadra", "Sport"),
        ("Sport", "Sport di squadra"),
        ("Primi", "Cucina"),
    }
    one, both, neither = wikipedia.label(["pallone rotondo", "pallone rotondo riso", "zorbo"], LABELS)
    assert (one, neither) == ({"Sport": 1}, {})
    # Each label is one step from its article. The second pair finds both, in one order or the other.
    assert both["Sport"] in (pytest.approx(2 / 2.9), pytest.approx(1.9 / 2.9))


def test_italian_texts_get_the_macro_categories_of_an_italian_wiki(wikipedia):
    assert wikipedia.label(["Il piatto di riso è pronto"], k=1)[0].keys() == {"Cibo e bevande"}


def test_a_label_stands_for_its_categories_or_for_those_with_its_words(wikipedia):
    labels = [Topic("food", categories=("primi",)), Topic("squadra_forte")]
    assert wikipedia.label(["riso", "pallone"], labels) == [{"food": 1}, {"squadra_forte": 1}]
    with pytest.raises(InputError, match="no category for any"):
        wikipedia.label(["riso"], ["zorbo", "blim"])


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=16))
def test_distances_agree_with_networkx(edges):
    graph = nx.DiGraph([(f"c{child}", f"c{parent}") for child, parent in edges])
    graph.add_node("c0")
    categories = Categories.of({"category": name, "categories": list(graph[name])} for name in graph)
    theirs = nx.shortest_path_length(graph, target="c0")
    assert categories.distances([Topic("c0")])[:, 0].tolist() == [
        theirs.get(name, NO_PATH) for name in categories.names
    ]


def test_chinese_pairs_have_no_space():
    assert w2c.pairs(["足", "球", "nba"]) == ["足球", "球 nba"]


@pytest.mark.parametrize("method", ["fel", "wel"])
def test_fresh_words_come_from_the_texts_own_time(wikipedia, posts, method):
    when = ["2024-03-01 07:00", datetime(2024, 3, 2, 17, tzinfo=UTC), "2024-03-01 05:00", "2 March 2024"]
    found = wikipedia.label(["zorbo"] * 4, LABELS, method=method, fresh=Fresh(posts), times=when)
    assert found == [{"Sport": 1}, {"Cucina": 1}, {}, {"Cucina": 1}]


def test_with_no_times_a_window_is_around_now(wikipedia, posts):
    assert wikipedia.label(["zorbo"], LABELS, fresh=Fresh(posts))[0].keys() == set(LABELS)
    assert wikipedia.label(["zorbo"], LABELS, fresh=Fresh(posts, window=timedelta(days=1))) == [{}]


def test_the_command_enriches_within_its_window(gistbit, wikipedia, posts, tmp_path):
    (file := tmp_path / "posts.csv").write_text("text,posted\nzorbo,2024-03-01T03:00:00+01:00\n")
    arguments = "label", file, "--labels", "Sport,Cucina", "--wikipedia", wikipedia.index.name, "--json"
    fresh = "--fresh", posts, "--time", "posted"
    assert gistbit(*arguments, *fresh).lines == [{"id": "1", "labels": []}]
    assert gistbit(*arguments, *fresh, "--window", "10h").lines[0]["labels"] == [
        {"name": "Sport", "score": 1}
    ]
    assert "such as 30m" in gistbit(*arguments, *fresh, "--window", "6").error
    assert "--fresh-time: 'at'" in gistbit(*arguments, *fresh, "--fresh-time", "body").error
    assert "need an index" in gistbit(*arguments, "--method", "fel").error
    assert "exists" in gistbit("wikipedia", file, "--name", wikipedia.index.name).error


def test_an_index_that_is_no_wikipedia_is_refused(news):
    with pytest.raises(GistbitError, match="no Wikipedia named"):
        Wikipedia(news.name, news.client).label(["text"])


def test_times_are_read_whatever_the_machines_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        time.tzset()
        found = times.periods(
            ["2024-03-01 12:00", 1709294400, "1709294400000", "Fri Mar 01 12:00:00 +0000 2024"]
        )
    time.tzset()
    assert set(found) == {(1709294400, 1709294400)}


def test_one_date_settles_the_order_of_day_and_month():
    assert times.periods(["01/03/2024 12:00", "", "13/03/2024"])[:2] == [(1709294400, 1709294400), None]
    with pytest.raises(InputError, match="Row 2's time, '1/2/2024', can be read in two ways"):
        times.periods(["2024-01-01", "1/2/2024"])
