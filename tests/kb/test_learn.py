import pytest

from gistbit.kb.compile import compile_graph
from gistbit.kb.learn import learn
from gistbit.kb.packed import Source
from gistbit.text.segment import segment
from tests.samples import leading, small_graph, terms_of


def learned(corpus):
    return learn(small_graph(), segment(corpus))


def edges(corpus, relation):
    listed = learned(corpus).only([Source.CORPUS]).listed()
    return {(edge.term, edge.target) for edge, _ in listed if edge.relation == relation}


def test_a_corpus_adds_its_names_phrases_and_companions():
    corpus = ["buying cheap ipad or apple"] * 3 + ["ipads, apple"] * 2 + ["visual studio"] * 5 + ["pear"] * 30
    enricher = compile_graph(learned(corpus))
    assert list(terms_of("buying ipads for visual studio", enricher)) == [
        "ipad",
        "visual studio",
        "visual",
        "studio",
    ]
    assert list(terms_of("ipads", enricher)["ipad"].related) == ["apple"]


def test_a_learned_phrase_does_not_hide_the_concepts_of_its_words():
    assert leading("zorb keyboard", compile_graph(learned(["zorb keyboard"] * 5)))["keyboard"] == "device"


def test_a_companion_from_the_corpus_goes_to_the_sense_that_it_fits():
    enricher = compile_graph(learned(["mouse microsoft"] * 5 + ["pear"] * 30))
    assert "microsoft" in terms_of("click mouse", enricher)["mouse"].related
    assert "microsoft" not in terms_of("squeak mouse", enricher)["mouse"].related


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Keyboards such as the Zorb, Quux and Blit", {"zorb", "quux", "blit"}),
        ("keyboards, including zorb", {"zorb"}),
        ("zorb, quux and other cheap keyboards", {"zorb", "quux"}),
        ("Zorb is a cheap keyboard", {"zorb"}),
        ("zorb is not a keyboard", set()),
        ("the cat is a keyboard", set()),  # one text does not overrule the graph
    ],
)
def test_hearst_patterns_give_concepts(text, found):
    assert edges([text], "isa") == {(term, "keyboard") for term in found}


def test_a_concept_from_one_text_holds_in_others():
    assert leading("buy zorb", compile_graph(learned(["keyboards such as zorb"]))) == {"zorb": "keyboard"}


@pytest.mark.parametrize(
    ("text", "pair"),
    [
        ("Raise a purchase order (PO) today", ("po", "purchase order")),
        ("the BOM (bill of materials) is late", ("bom", "bill of materials")),
        ("two service-level agreements (SLAs)", ("slas", "service-level agreements")),
        ("Markets fall (AP)", None),
        ("( ) (a", None),
    ],
)
def test_abbreviations_become_synonyms_of_their_long_forms(text, pair):
    assert edges([text], "synonym") == ({pair, pair[::-1]} if pair else set())
