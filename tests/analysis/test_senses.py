import random

import numpy as np
import pytest

from gistbit import analysis
from gistbit.analysis.word_senses.contexts import Lexis, words_of
from gistbit.analysis.word_senses.lda import LocalSenses

WORDS = {
    "en": ("arm", "sleeve sew cuff cotton shirt", "weapon war rifle army treaty", " "),
    "zh": ("苹果", "水果 果园 丰收 农民 好吃", "手机 电脑 发布 软件 公司", ""),
}


def texts(language, count=150):
    (word, *senses, space), rng = WORDS[language], random.Random(0)
    kinds = [int(number % 3 == 0) for number in range(count)]
    return [
        {"text": space.join([word, *rng.sample(senses[kind].split(), 3)]), "kind": kind} for kind in kinds
    ]


@pytest.mark.parametrize("language", WORDS)
def test_a_word_shows_its_two_senses(create, gistbit, language):
    word, first, second, _ = WORDS[language]
    index = create(texts(language), text="text")
    found = analysis.senses(index, word, truth="kind")
    assert found.score.accuracy == 1
    assert all(
        set(sense.words) >= set(own.split()) for sense, own in zip(found.senses, (first, second), strict=True)
    )
    lines = gistbit("senses", index.name, word, "--json").lines
    assert [(line["sense"], round(line["share"], 2), len(line["examples"])) for line in lines] == [
        (1, 0.67, 3),
        (2, 0.33, 3),
    ]


def test_lda_mends_a_poor_first_guess_and_reads_new_contexts():
    rows = texts("en")
    words, kinds = [words_of(row["text"]) for row in rows], np.array([row["kind"] for row in rows])
    contexts = (lexis := Lexis.fit(words, keep=["arm"])).contexts(words).of_word(0)
    guesses = np.where(np.arange(len(kinds)) % 5 == 0, 1 - kinds, kinds)
    senses = LocalSenses.fit(contexts, guesses, np.full(len(lexis.numbers), 2))
    assert (senses.shares(contexts).argmax(axis=1) == kinds).all()
    new = senses.shares(lexis.contexts([["arms", "rifles"], ["arm", "unknown"]]).of_word(0))
    assert (new[0, 1] > 0.8, new[1].tolist()) == (True, [0.5, 0.5])


def test_chinese_is_cut_into_words_around_the_one_asked_for():
    assert words_of("苹果公司发布iPhone", keep="苹果") == ["苹果", "公司", "发布", "iphone"]


def test_a_word_that_no_search_finds_has_senses_too(news):
    assert all(
        " not " in f" {text.lower()} "
        for sense in analysis.senses(news, "not").senses
        for text in sense.examples
    )


def test_a_rare_word_has_one_sense(news):
    (sense,) = analysis.senses(news, "Sourdough").senses
    assert (sense.share, "ourdough" in sense.examples[0]) == (1, True)


@pytest.mark.parametrize(
    ("word", "message"), [("new york", "one word"), ("?", "one word"), ("zorbo", "has 'zorbo'")]
)
def test_a_bad_word_gets_one_line(gistbit, news, word, message):
    assert message in gistbit("senses", news.name, word).error
