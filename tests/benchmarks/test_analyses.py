import json

import numpy as np
import pytest

from benchmarks import labels, pairs, tables, vital
from gistbit.analysis.wikipedia.dump import documents


def test_pairs_are_scored_as_a_whole():
    found, true = np.array([[1, 1, 0], [0, 1, 0]], bool), np.array([[1, 0, 0], [0, 0, 1]], bool)
    assert pairs.scores(found, true) == pytest.approx({"Precision": 1 / 3, "Recall": 0.5, "F1": 0.4})


def test_a_mean_covers_only_the_sets_that_it_names():
    table = tables.by_set({"a": {"x": 0.5}, "b": {"x": 0.7}, "c": {"x": 0.1}}, ["a", "b"])
    assert table.splitlines()[::2] == ["|  | a | b | Mean | c |", "| x | .500 | .700 | .600 | .100 |"]


def test_few_examples_are_the_first_of_each_class():
    assert labels.first_few(["a"] * 7 + ["b"]) == [0, 1, 2, 3, 4, 7]


def test_headings_of_one_name_stay_apart_in_the_dump(tmp_path):
    def heading(name, *children):
        return {"name": name, "type": "heading", "children": children}

    tree = [
        heading(subject, heading("Basics", {"name": title}))
        for subject, title in (("Art", "R&B"), ("Maths", "Pi"))
    ]
    (tmp_path / "level4_tree.json").write_text(json.dumps(tree))
    (tmp_path / "level4_summaries.json").write_text(json.dumps({"Pi": {"extract": "A number."}}))
    vital.write_dump(tmp_path, tmp_path / "dump.xml")
    found = {one.get("title") or one["category"]: one for one in documents(tmp_path / "dump.xml")}
    assert [found[found[title]["categories"][0]]["categories"] for title in ("R&B", "Pi")] == [
        ["Art"],
        ["Maths"],
    ]
    assert found["Pi"]["text"] == "A number."
