import string

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from rapidfuzz.distance import OSA

from gistbit.text.doubts import Doubter
from gistbit.text.reading import read
from gistbit.text.spelling import Speller

ENGLISH = ["keyboard", "wireless", "machine", "learning", "air", "conditioner", "cart", "card", "form"]
COUNTS = dict.fromkeys(ENGLISH, 5) | {"card": 50, "dewalt": 40, "keybaord": 1, "ryobi": 30, "ryoba": 8}
SPELLER = Speller.build(COUNTS, dict.fromkeys([*ENGLISH, "care"], 100), [*ENGLISH, "carp", "care"])


def meant(text):
    words = read([text], SPELLER).meant
    return " ".join(words.at(0, len(words.ids)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wirless keybaord", "wireless keyboard"),  # a slip that the corpus has too
        ("dewlat", "dewalt"),
        ("airconditioner", "air conditioner"),
        ("#MachineLearning", "# machine learning"),
        ("WIRELESS KEYBORD", "wireless keyboard"),
    ],
)
def test_slips_and_hashtags_are_read_as_meant(text, expected):
    assert meant(text) == expected


@pytest.mark.parametrize(
    "text",
    ["carp", "keyboards", "ryoba", "card5", "carx-200", "my CARX", "CARX", "carx_id", "a@carx.com", "#zzyzx"],
)
def test_real_words_names_and_codes_are_left_alone(text):
    assert read([text], SPELLER).corrections == {}


def test_the_typed_word_is_kept_and_rivals_are_ranked():
    reading = read(["form", "my carx"], SPELLER)
    assert (reading.typed.at(0, 3), reading.corrections) == (
        ["form", "my", "carx"],
        {2: ["card", "cart", "care"]},
    )


@given(st.integers(0, 8), st.integers(0, 1), st.text(string.ascii_lowercase, max_size=1))
def test_any_one_edit_is_undone(place, dropped, added):
    typed = "dewalt"[:place] + added + "dewalt"[place + dropped :]
    assume(OSA.distance(typed, "dewalt") == 1)
    assert meant(typed) == "dewalt"


def test_a_rare_real_word_is_doubted_and_a_common_one_is_not():
    texts = ["carp care", "CARP"]
    assert Doubter(SPELLER).doubts(texts, read(texts, SPELLER)) == {0: ["card", "cart"]}


@pytest.mark.parametrize(("word", "guess"), [("deawltt", "dewalt"), ("cardmachnie", "card machine")])
def test_a_query_word_with_two_faults_gets_a_guess(word, guess):
    reading = read([word], SPELLER)
    assert (reading.corrections, Doubter(SPELLER).doubts([word], reading)) == ({}, {0: [guess]})
