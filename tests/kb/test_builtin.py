"""The graph that ships in the package."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit import knowledge
from gistbit.kb.builtin import DATA, builtin_graph
from gistbit.kb.edges import Relation
from gistbit.kb.packed import Source
from tests.samples import leading, terms_of


def test_it_is_large_and_small_and_says_where_each_edge_is_from():
    graph = builtin_graph()
    assert len(set(graph.edges.of(Relation.ISA).terms.tolist())) >= 100_000
    assert DATA.stat().st_size <= 15_000_000
    assert {source for source in Source if graph.edges.said_by(source).any()} == {
        Source.WORDNET,
        Source.PROBED,
        Source.MODEL_WRITTEN,
    }


@pytest.mark.parametrize(
    ("text", "concepts"),
    [
        ("apple and microsoft", {"apple": "company", "microsoft": "company"}),
        ("apple tree", {"apple tree": "tree"}),
        ("apple and pear", {"apple": "fruit", "pear": "fruit"}),
        ("ipad and apple", {"ipad": "device", "apple": "company"}),
        (
            "jobs of apple and ballmer of microsoft",
            {"jobs": "executive", "apple": "company", "ballmer": "executive", "microsoft": "company"},
        ),
        ("china and india", {"china": "country", "india": "country"}),
    ],
)
def test_the_text_chooses_the_leading_concept(text, concepts):
    assert leading(text) == concepts


def test_more_terms_give_finer_concepts():
    two, three = (terms_of(text)["china"].concepts for text in ("china and india", "china, india and brazil"))
    assert list(two)[:2] == ["country", "asian country"]
    assert three["emerging market"] > 3 * three["asian country"]


def test_related_terms_follow_the_context():
    device, animal = (terms_of(text)["mouse"].related for text in ("bluetooth mouse", "mouse in the attic"))
    assert "keyboard" in device
    assert "cat" not in device
    assert "keyboard" not in animal


def test_verbs_are_no_terms_and_a_plural_may_be_a_name():
    assert list(terms_of("She says the children bought credit cards in London")) == [
        "child",
        "credit card",
        "london",
    ]
    assert leading("bears hibernate in dens")["bear"] == "animal"
    assert leading("bears beat packers")["bears"] == "team"
    assert leading("apples") == {"apple": "fruit"}
    assert "cookie" in leading("cookies")


@given(st.lists(st.text(st.characters()) | st.text("abcdefghilmnorstu #-", max_size=40)))
def test_any_text_can_be_enriched_and_reads_the_same_in_a_batch(texts):
    for text, terms in zip(texts, knowledge.explain(texts), strict=True):
        assert [term.name for term in terms] == [term.name for term in knowledge.explain([text])[0]]
        for term in terms:
            assert sum(term.concepts.values()) <= 1.0001
            assert list(term.concepts.values()) == sorted(term.concepts.values(), reverse=True)


def test_the_graph_can_be_read_and_written_in_python(quick, tmp_path):
    graph = knowledge.builtin_graph()
    assert knowledge.write_graph(graph, tmp_path / "all.csv") == graph.number_of_edges()
    assert sorted(knowledge.read_graph(tmp_path / "all.csv").edges(data="weight")) == sorted(
        graph.edges(data="weight")
    )
    graph.remove_edge("pear", "fruit")
    assert list(knowledge.explain(["pear"], graph)[0][0].concepts) == ["food"]
