import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.kb.builtin import builtin_enricher
from gistbit.kb.compile import compile_graph, spellings
from gistbit.kb.enrich import CONCEPT_SMOOTHING
from gistbit.kb.graph import COOCCURS, ISA
from gistbit.kb.learn import learn
from gistbit.text.segment import segment
from tests.samples import small_knowledge

GRAPH = small_knowledge().graph
ENRICHER = compile_graph(GRAPH)
WORDS = [
    "apple",
    "apples",
    "pear",
    "microsoft",
    "mice",
    "keyboard",
    "new",
    "york",
    "times",
    "square",
    "and",
    ",",
]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=10).map(" ".join), max_size=6)


def terms(text, enricher=ENRICHER):
    return {term.name: term for term in enricher.explain([text])[0]}


def plain_terms(text):
    words, names, known, found = text.split(), list(GRAPH), spellings(GRAPH), {}
    for length in (3, 2, 1):
        for start in range(len(words) - length + 1):
            if (phrase := " ".join(words[start : start + length])) in known:
                found[start] = names[known[phrase]]
                words[start : start + length] = "#" * length
    return list(dict.fromkeys(found[start] for start in sorted(found)))


def plain_concepts(term, others):
    def p(source, concept):
        return GRAPH.get_edge_data(source, concept, {}).get(ISA, 0)

    scores = {c: p(term, c) * (CONCEPT_SMOOTHING + sum(p(other, c) for other in others)) for c in GRAPH[term]}
    return {concept: score / sum(scores.values()) for concept, score in scores.items()}


@given(TEXTS)
def test_the_arrays_agree_with_a_walk_of_the_graph(texts):
    for text, found in zip(texts, ENRICHER.explain(texts), strict=True):
        names = plain_terms(text)
        assert [term.name for term in found] == names
        for term in found:
            assert term.concepts == pytest.approx(
                plain_concepts(term.name, set(names) - {term.name}), abs=1e-5
            )
            assert list(term.concepts.values()) == sorted(term.concepts.values(), reverse=True)


def test_the_longest_phrase_wins_and_names_are_singular():
    assert list(terms("The New York Times on mice and keyboards")) == ["new york times", "mouse", "keyboard"]


def test_a_phrase_does_not_run_from_one_text_into_the_next():
    assert [[term.name for term in text] for text in ENRICHER.explain(["new", "york"])] == [[], ["york"]]


@pytest.mark.parametrize(
    ("text", "concept"), [("apple and microsoft", "company"), ("apple and pear", "fruit")]
)
def test_other_terms_choose_the_concept(text, concept):
    assert next(iter(terms(text)["apple"].concepts)) == concept


def test_a_corpus_adds_its_names_phrases_and_companions():
    knowledge = small_knowledge()
    corpus = ["buy cheap ipad or apple"] * 3 + ["ipads, apple"] * 2 + ["visual studio"] * 5 + ["pear"] * 30
    learn(knowledge, segment(corpus))
    graph, enricher = knowledge.graph, compile_graph(knowledge.graph)
    assert set(graph) - set(GRAPH) == {"ipad", "visual", "studio", "visual studio"}
    assert graph["ipad"]["apple"][COOCCURS] == 1
    assert list(terms("ipads", enricher)["ipad"].related) == ["apple"]
    assert terms("ipad and apple", enricher)["ipad"].related == {}


def test_wordnet_knows_nouns_and_leaves_verbs_alone():
    found = terms("She says the children bought credit cards in Paris and London", builtin_enricher())
    assert list(found) == ["child", "credit card", "paris", "london"]
    assert next(iter(found["paris"].concepts)) == "city"


@given(st.lists(st.text(st.characters())))
def test_any_text_can_be_enriched(texts):
    found = builtin_enricher().explain(texts)
    assert len(found) == len(texts)
    assert all(
        sum(term.concepts.values()) == pytest.approx(1 if term.concepts else 0, abs=1e-4)
        for t in found
        for term in t
    )
