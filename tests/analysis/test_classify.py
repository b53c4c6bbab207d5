import csv
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score

from gistbit import analysis, settings
from gistbit.analysis import Classifier, calibration, examples
from gistbit.analysis.features import encoded
from gistbit.analysis.neighbours import Neighbours
from gistbit.analysis.phrases import TfIdf
from gistbit.errors import InputError
from gistbit.model import parallel
from gistbit.settings import ClassifyMethod
from gistbit.text.bags import Bags
from tests.samples import plain_distances, products, titles

ROWS = list(products(3_000))
NEW = ROWS[2_000:]


def accuracy(predictions, rows, field="department"):
    return np.mean([one.label == row[field] for one, row in zip(predictions, rows, strict=True)])


def noisy(rows):
    """Three classes, and three labels in ten are drawn at random: the best accuracy is 0.8."""
    rng = random.Random(1)
    return [
        row | {"kind": str(rng.randrange(3) if rng.random() < 0.3 else int(row["department"][1:]) % 3)}
        for row in rows
    ]


@pytest.mark.parametrize("method", ClassifyMethod)
def test_each_method_learns_and_is_as_sure_as_it_is_right(shop, method):
    rows = noisy(ROWS)
    classifier = Classifier.of(
        shop, *zip(*((row["title"], row["kind"]) for row in rows[:2_000]), strict=True), method
    )
    predictions = classifier.classify(row["title"] for row in NEW)
    right = accuracy(predictions, rows[2_000:], "kind")
    assert right > 0.72
    assert np.mean([one.confidence for one in predictions]) == pytest.approx(right, abs=0.07)
    assert classifier.accuracy == pytest.approx(right, abs=0.05)


@pytest.mark.parametrize("method", [ClassifyMethod.BLEND, ClassifyMethod.CODES])
def test_a_fit_that_saw_the_labels_gives_no_false_confidence(create, method):
    rng = random.Random(0)
    rows = [{"title": f"{row['title']} w{n}", "kind": rng.choice("ab")} for n, row in enumerate(ROWS[:600])]
    classifier = Classifier.learn(create(rows[:400], text="title", label="kind"), "kind", method)
    assert classifier.accuracy < 0.6
    assert np.mean([one.confidence for one in classifier.classify(row["title"] for row in rows[400:])]) < 0.62


def test_five_examples_a_class_are_enough(news):
    seen, rows = Counter(), titles()
    chosen = [row for row in rows if seen.update([row["topic"]]) or seen[row["topic"]] <= 5]
    others = [row for row in rows if row not in chosen]
    classifier = Classifier.of(news, [row["title"] for row in chosen], [row["topic"] for row in chosen])
    assert (
        accuracy(classifier.classify(row["title"] for row in others), others, "topic") > 0.55
    )  # of 15 topics


def test_the_few_labelled_documents_are_found_among_blank_ones(create, monkeypatch):
    monkeypatch.setattr(examples, "MAX_EXAMPLES", 50)
    rows = [row | {"kind": row["department"] * (row["department"] in ("d1", "d2"))} for row in ROWS[:900]]
    classifier = Classifier.learn(create(rows, text="title"), "kind")
    assert classifier.labels == ["d1", "d2"]
    assert all(classifier.has_learned(row["title"]) for row in rows if row["kind"])


def test_workers_give_the_same_predictions(shop, monkeypatch):
    classifier = Classifier.of(
        shop, [row["title"] for row in ROWS[:600]], [row["department"] for row in ROWS[:600]]
    )
    alone = classifier.classify(texts := [*(row["title"] for row in NEW), " ", None, float("nan")])
    monkeypatch.setattr(parallel, "TEXTS_PER_WORKER", 100)
    monkeypatch.setattr(parallel, "BATCH", 300)
    monkeypatch.setattr(settings, "cores", lambda: 2)
    assert classifier.classify(texts) == [(label, pytest.approx(p, abs=1e-3)) for label, p in alone]
    assert alone[-3:] == [(None, 0)] * 3


def test_a_typo_and_a_users_synonym_have_the_features_of_what_they_mean(news, create, tmp_path):
    def keys(index, text):
        return set(encoded([text], index.model).phrases.ids.tolist())

    assert keys(news, "cheap flihgts") >= keys(news, "cheap flights")
    (synonyms := tmp_path / "synonyms.txt").write_text("po, purchase order\n")
    taught = create(ROWS[:50], text="title", kb=synonyms)
    assert len(keys(taught, "po") & keys(taught, "purchase order")) >= 2


@given(st.lists(st.lists(st.integers(0, 9), min_size=1, max_size=8), min_size=1, max_size=8))
def test_tf_idf_agrees_with_scikit_learn(texts):
    rows, words = np.array([(row, word) for row, text in enumerate(texts) for word in text]).T
    phrases = Bags(rows, words.astype(np.uint64) * 8, np.ones(len(rows), np.float32))
    ours = TfIdf.fit(phrases, len(texts), 2).vectors(phrases, len(texts))
    theirs = TfidfTransformer(sublinear_tf=True).fit_transform(
        [np.bincount(text, minlength=10) for text in texts]
    )
    assert (ours @ ours.T).toarray() == pytest.approx((theirs @ theirs.T).toarray(), abs=1e-5)


@given(st.lists(st.integers(0, 4), min_size=1, max_size=40))
def test_a_fold_never_takes_a_whole_class_nor_an_example_twice(classes):
    classes = np.unique(classes, return_inverse=True)[1]
    held = list(calibration.folds(classes))
    assert all(set(classes[~is_held]) == set(classes) for is_held in held)
    assert (sum(held) == (np.bincount(classes)[classes] > 1)).all()


def test_the_nearest_code_has_the_greatest_vote():
    rng = np.random.default_rng(0)
    codes, asked = rng.integers(0, 256, (40, 32), np.uint8), rng.integers(0, 256, (30, 32), np.uint8)
    winners = Neighbours(codes, np.arange(40)).votes(asked)[:, :, 0].argmax(axis=1)
    for code, winner in zip(asked, winners, strict=True):
        assert plain_distances(code, codes)[winner] == plain_distances(code, codes).min()


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abd")), min_size=1))
def test_scores_agree_with_scikit_learn(pairs):
    ours, true = zip(*pairs, strict=True)
    score = analysis.score([*ours, "a"], [*true, None])
    assert score.f1 == pytest.approx(f1_score(true, ours, average="macro"))
    assert score.accuracy == pytest.approx(f1_score(true, ours, average="micro"))


def test_true_labels_match_whatever_their_case_or_type():
    assert analysis.score(["Sport", "7", "True", None], ["sport ", 7.0, "TRUE", "x"]).accuracy == 0.75


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("kind", "no field 'kind'. Its fields are"),
        ("title", "Most labels occur once"),
        ("gistbit.cell", "no field"),
    ],
)
def test_a_field_that_holds_no_classes_is_refused(news, field, message):
    with pytest.raises(InputError, match=message):
        Classifier.learn(news, field)


def test_gaps_are_no_class_and_letter_case_makes_none(news):
    labels = ["Food", "food", "food", "N/A", "-", None, "pets", "pets"]
    assert Classifier.of(news, [row["title"] for row in titles()[:8]], labels).labels == ["food", "pets"]


def test_one_class_is_refused(news):
    with pytest.raises(InputError, match="two classes"):
        Classifier.of(news, ["a", "b"], ["x", "x"])


def test_the_command_keeps_every_column_and_reports_its_score(gistbit, news, tmp_path):
    rows = [
        ["id", "title", "topic", "confidence", "note"],
        ["007", "Sourdough bread and pasta recipes", "food", "-5", "=1+1"],
        ["x", "", "", "1,5", 'a "b"\r=è'],
    ]
    with (file := tmp_path / "new.csv").open("w", encoding="cp1252", newline="") as opened:
        csv.writer(opened, delimiter=";").writerows(rows)
    output = tmp_path / "out.csv"
    run = gistbit(
        "classify", news.name, file, "--label", "topic", "--output", output, "--json", "--encoding", "cp1252"
    )
    first, blank = run.lines
    assert (first["id"], first["label"], blank) == (
        "007",
        "food",
        {"id": "x", "label": None, "confidence": 0},
    )
    assert "Accuracy 1.000 and macro F1 1.000, on 1 labelled rows." in run.err
    with output.open(encoding="utf-8-sig", newline="") as opened:
        assert list(csv.reader(opened)) == [
            [*rows[0], "predicted_label", "new_confidence"],
            [*rows[1][:4], "'=1+1", "food", str(first["confidence"])],
            [*rows[2], "", "0.0"],
        ]


def test_the_table_lets_no_row_drive_the_terminal(gistbit, news, tmp_path):
    (file := tmp_path / "new.jsonl").write_text(
        '{"id": "\\u001b[2J", "title": "bread \\u0007 recipe \\ud83d"}\n'
    )
    shown = gistbit("classify", news.name, file, "--label", "topic").out
    assert "food" in shown
    assert not set(shown) & set("\x1b\x07")


def test_bad_input_stops_the_command_before_any_output(gistbit, news, tmp_path):
    (file := tmp_path / "new.csv").write_text("title,a\nbread,1\ncheese,2\nwine,3,4\n")

    def error(*more):
        return gistbit("classify", news.name, file, "--label", "topic", *more).error

    assert "new.csv:4" in error()
    assert "overwrite the input" in error("--output", file)
    assert ".csv or .tsv" in error("--output", tmp_path / "out.xlsx")
    assert "standard output" in error("--output", "-", "--json")
    assert "no row has a column 'b'" in error("--truth", "b")


def test_what_was_learned_serves_again_until_an_example_changes(shop, monkeypatch):
    texts, labels = [row["title"] for row in ROWS[:300]], ["ab"[n % 2] for n in range(300)]
    first = Classifier.of(shop, texts, labels)
    with monkeypatch.context() as patch:
        patch.setattr("gistbit.analysis.experts.blend", lambda *_: pytest.fail("It learned again."))
        again = Classifier.of(shop, texts, labels)
    assert (again.accuracy, again.classify(texts)) == (first.accuracy, first.classify(texts))
    assert Classifier.of(shop, texts, ["b", *labels[1:]]).classify(texts) != first.classify(texts)
