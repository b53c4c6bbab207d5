import random
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gistbit import analysis
from gistbit.analysis import Topic, zero_shot
from gistbit.analysis.languages import is_foreign, is_italian
from gistbit.errors import InputError
from tests.samples import TITLES, titles

TEXTS, TOPICS = zip(*((row["title"], row["topic"]) for row in titles()), strict=True)
NAMES = sorted(set(TOPICS))
ITALIAN = [
    "La squadra ha vinto il campionato di calcio ai rigori",
    "Una ricetta per la pasta con le vongole",
    "Domani pioggia e temporali sul nord del paese",
]


def first(found):
    return [next(iter(labels), None) for labels in found]


def accuracy(found, true=TOPICS):
    return analysis.score(first(found), true).accuracy


def test_the_macro_categories_need_no_labels():
    texts = ["Lakers win in overtime", "How to bake sourdough", "Heavy snow expected tomorrow", " "]
    found = analysis.label(texts, k=20)
    assert first(found) == ["Sports", "Food and drink", "Meteorology", None]
    assert (len(found[0]), sum(found[0].values())) == (20, pytest.approx(1))
    assert list(found[0].values()) == sorted(found[0].values(), reverse=True)


def test_italian_texts_get_italian_categories_unless_asked():
    assert first(analysis.label(ITALIAN)) == ["Sport", "Cibo e bevande", "Meteorologia"]
    assert first(analysis.label(ITALIAN, language="en")) == ["Sports", "Food and drink", "Meteorology"]
    with pytest.raises(InputError, match="only English"):
        analysis.label(ITALIAN, teacher=None)


def test_other_languages_are_not_taken_for_italian():
    assert not is_foreign(TEXTS)
    assert not is_foreign(["Dell XPS laptop", "Dell monitor 27 inch", "Leonardo di Caprio wins Oscar"])
    assert is_foreign(["Die Regierung plant neue Steuern"])
    assert is_italian(["scarpe donna", "ricetta tiramisù", "meteo roma", "mutuo casa", "risultati calcio"])
    assert not is_italian(["Il pleut beaucoup ce matin", "Il faut acheter du pain"])
    assert not is_italian(["El equipo ganó la liga de fútbol en los penaltis", "Una receta para la pasta"])
    assert not is_italian(["L'équipe a gagné le championnat de football", "Une recette pour les pâtes"])


def test_names_alone_label_most_texts_with_any_reader(news):
    for options in ({}, {"index": news}, {"teacher": None}):
        assert accuracy(analysis.label(TEXTS, NAMES, **options)) > 0.6  # of 15 topics


def test_a_student_labels_many_texts_nearly_as_well(news, monkeypatch):
    monkeypatch.setattr(zero_shot, "SAMPLE_PER_LABEL", 0)
    monkeypatch.setattr(zero_shot, "SAMPLE", 150)
    for options in ({}, {"index": news}, {"language": "it"}):
        assert accuracy(analysis.label(TEXTS, NAMES, **options)) > 0.55


def test_order_and_repeats_change_nothing():
    shuffled = random.Random(0).sample(TEXTS, len(TEXTS)) + list(TEXTS[:1]) * 50
    assert dict(zip(shuffled, analysis.label(shuffled, NAMES), strict=True)) == dict(
        zip(TEXTS, analysis.label(TEXTS, NAMES), strict=True)
    )


def test_a_file_on_one_subject_is_not_shared_out_among_the_labels():
    dishes = ["pasta", "bread", "soup", "cake", "salad", "curry", "pizza", "stew", "pie", "risotto"]
    ways = [
        "How to cook {}",
        "An easy {} recipe",
        "Best {} for dinner",
        "{} in ten minutes",
        "Tasty {} at home",
    ]
    texts = [
        f"{way.format(dish)} with {other}"
        for dish in dishes
        for way in ways
        for other in ("rice", "eggs", "cheese")
    ]
    assert np.mean(np.equal(first(analysis.label(texts, ["cooking", "sport"])), "cooking")) > 0.95


def test_labels_may_be_in_another_language_than_the_texts():
    assert first(analysis.label(["Late goal wins the football cup"], ["calcio", "cucina", "finanza"])) == [
        "calcio"
    ]


def test_a_frame_is_not_read_as_its_header_and_a_column_may_have_gaps():
    frame = pd.DataFrame({"text": ["Late goal wins the cup", None, "???"], "kind": ["sport", None, "food"]})
    assert first(analysis.label(frame.text, frame.kind.unique())) == ["sport", None, None]
    with pytest.raises(InputError, match="not a DataFrame"):
        analysis.label(frame)


def test_a_description_says_what_a_code_means():
    labels = {"17": "football and tennis", "18": "banks and loans"}
    assert first(analysis.label(["Mortgage rates rise", "Late goal wins the cup"], labels)) == ["18", "17"]


@pytest.mark.parametrize(
    ("name", "words"),
    [("card_arrival", "card arrival"), ("CardArrival", "card arrival"), ("iPhone", "iphone"), ("C++", "c++")],
)
def test_a_name_is_read_as_words(name, words):
    assert Topic(name).words == words


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ("sport,food", "are a list"),
        (["sport"], "2 to 1,000"),
        (["a", "A"], "twice"),
        (["1", "2"], "Describe it"),
        (["a", "b" * 201], "200"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(InputError, match=message):
        analysis.label(["text"], labels)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("labels.txt", "food\r\n\r\nsport\r\n"),
        ("labels.csv", "\ufeffName;Description\nfood;bread, wine\nsport;\n"),
        ("labels.csv", "name\nfood\nsport\n"),
        ("labels.csv", "food\nsport\n"),
        ("labels.csv", "food,bread\nsport,games\n"),
        ("labels.txt", "name,description\nfood,bread\nsport,games\n"),
        ("labels.jsonl", '{"name": "food"}\n{"name": "sport"}\n'),
    ],
)
def test_a_file_of_labels(tmp_path, file, content):
    (tmp_path / file).write_bytes(content.encode())
    assert [topic.name for topic in analysis.read_topics(tmp_path / file)] == ["food", "sport"]


def test_the_command_takes_its_labels_from_the_truth_and_scores_them(gistbit):
    run = gistbit("label", TITLES, "--truth", "topic", "--json", "-k", 2)
    assert [line["id"] for line in run.lines] == [row["id"] for row in titles()]
    found = [{one["name"]: one["score"] for one in line["labels"]} for line in run.lines]
    assert {len(labels) for labels in found} == {2}
    assert f"Accuracy {accuracy(found):.3f}" in run.err


def test_the_command_needs_no_cluster_and_after_its_first_run_no_torch(gistbit, tmp_path):
    (file := tmp_path / "posts.txt").write_text("Late goal wins the cup\n")
    arguments = [
        "label",
        str(file),
        "--labels",
        '"food, drink", sport',
        "--output",
        "-",
        "--url",
        "no such url",
    ]
    assert gistbit(*arguments).out.startswith("text,predicted_label,score\r\nLate goal wins the cup,sport,0.")
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "gistbit", *arguments], capture_output=True, check=True
    )
    assert b" onnxruntime" in run.stderr
    assert b" torch" not in run.stderr
