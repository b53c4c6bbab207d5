"""The user's own knowledge, before it reaches an index."""

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit import GistbitError
from gistbit.files import tensors
from gistbit.kb.compile import compile_graph
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.graph import pack, unpack
from gistbit.kb.packed import Source
from gistbit.kb.taught import from_edges, teach
from gistbit.kb.wordings import find_choices, wordings
from tests.samples import leading, small_graph, terms_of

ISA, SYNONYM = Relation.ISA, Relation.SYNONYM


def taught(*files):
    return compile_graph(teach(small_graph(), [from_edges(Edge(*edge) for edge in file) for file in files]))


def test_a_graph_is_the_same_after_a_trip_through_networkx():
    once = pack(unpack(small_graph()))
    assert sorted(once.listed()) == sorted(small_graph().listed())
    assert tensors.dumps(compile_graph(once)) == tensors.dumps(compile_graph(small_graph()))


def test_a_bare_edge_is_an_isa_edge_and_its_concepts_parents_hold_too():
    graph = nx.DiGraph([("Zorb 9", "Pomes"), ("Pomes", "pear")])
    found = terms_of("zorb 9", compile_graph(teach(small_graph(), [graph])))
    assert list(found["zorb 9"].concepts) == ["pomes", "pear", "fruit"]


def test_a_new_concept_from_the_user_holds_in_any_context_and_hides_no_known_one():
    enricher = taught([("mouse", ISA, "project")])
    assert list(terms_of("squeak mouse", enricher)["mouse"].concepts) == ["project", "animal"]
    assert list(terms_of("click mouse", enricher)["mouse"].concepts) == ["project", "device"]


def test_a_known_concept_from_the_user_gains_and_context_can_still_choose_another():
    enricher = taught([("mouse", ISA, "device")])
    assert [leading(text, enricher)["mouse"] for text in ("mouse", "squeak mouse")] == ["device", "animal"]


def test_counts_for_unlike_concepts_are_senses_and_those_for_like_ones_are_one():
    enricher = taught([("kiwi", ISA, "fruit", 50), ("kiwi", ISA, "animal", 20), ("kiwi", ISA, "food", 30)])
    assert list(terms_of("bake kiwi", enricher)["kiwi"].concepts) == ["fruit", "food"]
    assert list(terms_of("squeak kiwi", enricher)["kiwi"].concepts) == ["animal"]


def test_a_typed_line_is_not_lost_beside_an_earlier_files_counts():
    counted = [("zorb", ISA, f"class {number}", 1_000) for number in range(30)]
    assert leading("zorb", taught(counted, [("zorb", ISA, "mine")])) == {"zorb": "mine"}


def test_plural_labels_are_found_in_the_singular():
    assert leading("a zorb keyboard", taught([("Zorb Keyboards", ISA, "Apples")])) == {
        "zorb keyboard": "apple"
    }


def test_a_phrase_may_be_long_and_a_synonym_has_the_concepts_of_its_term():
    long = "one two three four five six seven"
    assert leading(long, taught([(long, SYNONYM, "pear")])) == {long: "fruit"}


def test_an_edited_copy_of_the_whole_graph_takes_its_place_and_keeps_the_numbers():
    graph = unpack(known := small_graph())
    graph.remove_node("fruit")
    edited = teach(known, [graph])
    assert edited.names == known.names
    assert "fruit" not in terms_of("pear", compile_graph(edited))["pear"].concepts


def test_teaching_the_same_twice_changes_nothing():
    graph = from_edges([Edge("zorb", ISA, "pear", 3), Edge("zorb", ISA, "cat", 1)])
    once = teach(small_graph(), [graph])
    assert list(teach(once, [graph]).only([Source.USER]).listed()) == list(once.only([Source.USER]).listed())


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        (nx.Graph([("a", "b")]), "must be directed"),
        (nx.DiGraph([("a", "b", {"relation": "eats"})]), "'a' → 'b' has the relation 'eats'"),
        (nx.DiGraph([("a", "b", {"weight": float("nan")})]), "weight of 0 or more"),
        (nx.DiGraph([(" ", "b")]), "1 to 200 characters"),
    ],
)
def test_a_bad_graph_is_refused_with_the_cause(graph, message):
    with pytest.raises(GistbitError, match=message):
        teach(small_graph(), [graph])


NAMES = st.sampled_from(
    ["apple", "apples", "pear", "mice", "zorb", "zorb quux", "fruit", "the", "c++", "考研"]
)


@given(
    st.lists(st.tuples(NAMES, st.sampled_from(Relation), NAMES, st.floats(0, 1e9)), max_size=12),
    st.lists(NAMES),
)
def test_any_edges_compile_cycles_and_all(edges, words):
    for term in terms_of(" ".join(words), taught(edges)).values():
        assert all(0 < p <= 1.0001 for p in (*term.concepts.values(), sum(term.concepts.values()) or 1))


def test_wordings_mix_synonyms_and_corrections_and_keep_the_rest_as_typed():
    enricher, text = taught([("york", SYNONYM, "ebor")]), "New York: 3.5 keybord"
    (choices,) = find_choices(enricher, [text], enricher.enrich([text]), users_only=False)
    assert list(wordings(text, choices)) == [
        "new ebor: 3.5 keyboard",
        "new york: 3.5 keyboard",
        "new ebor: 3.5 keybord",
    ]
