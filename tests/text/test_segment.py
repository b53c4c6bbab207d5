from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.text import memo
from gistbit.text.normalize import mend
from gistbit.text.segment import segment, split
from gistbit.text.vocabulary import MISSING, Vocabulary, hashes


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Apple's NEW iPad!", ["apple", "'", "s", "new", "ipad", "!"]),
        ("ｆｕｌｌ\u00a0width", ["full", "width"]),
        ("cafe\u0301", ["café"]),
        ("c# or c++", ["c", "#", "or", "c", "+", "+"]),
        ("08年考研", ["08", "年", "考", "研"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("half \ud83d emoji", ["half", "emoji"]),
    ],
)
def test_texts_split_into_normal_words(text, words):
    assert split(text) == words


@given(st.lists(st.text()))
def test_a_batch_holds_the_words_of_each_text(texts):
    words = segment(texts)
    assert [[words.distinct[id] for id in words.ids[words.rows == row]] for row in range(len(texts))] == [
        split(text) for text in texts
    ]


def test_mending_keeps_whole_emoji():
    assert mend("a😀 \ud83d") == "a😀 \ufffd"


@given(st.lists(st.text(), unique=True), st.lists(st.text()))
def test_a_vocabulary_finds_what_a_dict_finds(known, others):
    vocabulary, numbers = (
        Vocabulary.build(hashes(known), range(len(known))),
        {word: n for n, word in enumerate(known)},
    )
    assert vocabulary.find(hashes(known + others)).tolist() == [
        numbers.get(word, MISSING) for word in known + others
    ]


def test_a_stem_counts_once_a_text():
    stems, counts = segment(["runs running", "run far"]).stem_frequencies()
    assert (stems, counts.tolist()) == (["run", "far"], [2, 1])


def test_neighbouring_chinese_characters_of_one_text_are_pairs():
    assert segment(["考研a年", "高考，好", "plain"]).character_pairs() == [(0, "考研"), (1, "高考")]


@given(st.lists(st.lists(st.text("abc", max_size=2))))
def test_a_memo_gives_what_its_function_gives_and_stays_small(batches):
    remembered = memo.Memo(lambda words: [word or None for word in words])
    with patch.object(memo, "SIZE", 4):
        for words in batches:
            assert remembered(words) == [word or None for word in words]
            assert len(remembered._known) <= 4 + len(words)
