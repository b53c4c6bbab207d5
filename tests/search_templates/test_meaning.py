"""What the built-in graph and the speller add to a search."""

from gistbit import Index
from tests import samples
from tests.samples import ids, stored


def titles(results):
    return [hit.source["title"] for hit in results]


def test_upcoming_apple_products_are_not_fruit(client, name):
    fruit = ["apple pie with cinnamon", "picking apples in the orchard", "fresh apple fruit"]
    others = ["upcoming elections", "upcoming concerts", "dairy products recalled", "new iphone and ipad"]
    index = Index.create(
        name, [*samples.titles(), *({"title": text} for text in fruit + others)], text="title", client=client
    )
    for mode in ("hash", "hybrid"):
        found = titles(index.search("upcoming apple products", 400, mode))
        assert found.index("new iphone and ipad") < min(map(found.index, fruit))


def test_a_misspelled_query_finds_what_the_right_one_does(news):
    assert ids(news.search("sourdugh braed", 1)) == ids(news.search("sourdough bread", 1))
    assert ids(news.search("sourdugh", mode="bm25")) == []


def test_a_correction_stands_beside_the_typed_word(create):
    index = create([{"text": text} for text in ("keyboard stand", "keyboard cover", "keybord stand")])
    assert [hit.source["text"] for hit in index.search("keybord stand", 2)] == [
        "keybord stand",
        "keyboard stand",
    ]


def test_an_abbreviation_that_one_text_defines_finds_the_others(create):
    texts = ["raise a purchase order (PO)", "purchase order is late", "order a pear"]
    (hit,) = create([{"text": text} for text in texts]).search("po late", 1, explain=True)
    assert hit.reasons.words == ["purchase", "order", "late"]


def test_concepts_filter_and_facet(news):
    fruit = {id for id, source in stored(news).items() if "fruit" in source["gistbit"]["concepts"]}
    found = news.search("apple", 300, filters=["concept=Fruits"])
    assert set(ids(found)) == fruit
    assert any("apple" in title.lower() for title in titles(found))
    assert not any("smart glasses" in title for title in titles(found))
    assert {"company", "fruit"} <= set(
        news.search("apple", mode="bm25", facets=["concept"]).facets["concept"]
    )


def test_the_users_own_field_named_concept_comes_first(create):
    index = create([{"text": "pear", "concept": "mine"}], text="text")
    assert (
        len(index.search("pear", filters=["concept=mine"])),
        len(index.search("pear", filters=["concept=fruit"])),
    ) == (1, 0)
