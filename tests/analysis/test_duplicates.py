import csv
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from gistbit import analysis
from gistbit.analysis import duplicates
from gistbit.analysis.wording import Wordings
from gistbit.kb.builtin import builtin_enricher
from tests.live import theirs
from tests.samples import products


def wordings(*texts):
    return Wordings.of(texts, builtin_enricher()).of_text.tolist()


@pytest.mark.parametrize(
    "texts",
    [
        ("I can't log in", "i cant log in!"),
        ("Wi-Fi is down", "WiFi is down"),
        ("U.S. economy", "US economy"),
        ("Price 1,000 dollars", "price 1000 dollars"),
        ("Pipe 10mm &amp; cap", "Pipe 10 mm & cap"),
    ],
)
def test_case_spaces_and_punctuation_make_no_other_wording(texts):
    assert wordings(*texts) == [0, 0]


def test_order_numbers_and_symbols_do():
    texts = ["Spain beats Italy", "Italy beats Spain", "learn c++", "learn c#", "learn c", "?", "!", "😀"]
    texts += ["refund -$20", "refund $20", "1.5 kg", "1,5 kg", "1/5 kg", "15 kg"]
    assert len(set(wordings(*texts))) == len(texts)


def test_only_the_same_text_has_similarity_one_and_other_numbers_keep_texts_apart(create):
    long, drill = "word " * 500, "Cordless brushless hammer drill kit with charger and bag, {} volt"
    texts = [
        "Cheap  flights",
        "cheap FLIGHTS",
        "cheap flihgts",
        f"{long} yes",
        f"{long} no",
        drill.format(12),
        drill.format(18),
    ]
    index = create([{"id": str(n), "text": text} for n, text in enumerate(texts)], text="text", id="id")

    def groups(threshold):
        return [
            sorted((one.id, one.similarity) for one in group)
            for group in analysis.dedupe(index, threshold).groups
        ]

    assert groups(1) == [[("0", 1), ("1", 1)]]
    assert [sorted(similarity for _, similarity in group)[:2] for group in groups(0.5)][-1] == [0.99, 1]
    assert not {"5", "6"} & {id for group in groups(0.3) for id, _ in group}


def test_planted_duplicates_are_found_without_comparing_all_pairs(create, monkeypatch):
    rng, rows, compared, cosines = random.Random(0), list(products(4_000)), [], Wordings.cosines
    rows += [
        {
            "id": f"copy-{row['id']}",
            "title": f"{row['title']} {rng.choice(['new', 'sale'])}",
            "number": row["number"],
        }
        for row in rows[:300]
    ]
    monkeypatch.setattr(
        Wordings, "cosines", lambda self, *pairs: compared.append(len(pairs[0])) or cosines(self, *pairs)
    )
    index = create(rows, text="title", id="id")
    before, found = theirs(index.client, index.name), analysis.dedupe(index, 0.85, truth="number")
    assert (found.score.pairs, found.score.recall > 0.9, found.score.precision > 0.9) == (300, True, True)
    assert sum(compared) <= len(rows) * duplicates.WINDOW * (duplicates.RARE_WORDS + 1)
    assert theirs(index.client, index.name) == before


@given(st.sets(st.tuples(st.integers(0, 8), st.integers(0, 8)).filter(lambda pair: pair[0] < pair[1])))
def test_each_member_is_linked_to_its_leader_and_no_two_leaders_are(pairs):
    links = np.zeros((9, 9))
    for a, b in pairs:
        links[a, b] = links[b, a] = 0.7 + a / 100
    leaders, similarities = duplicates._stars(sparse.csr_array(links), np.ones(9))
    assert (leaders[leaders] == leaders).all()
    assert similarities.tolist() == (links + np.eye(9))[np.arange(9), leaders].tolist()
    assert not links[np.ix_(leaders, leaders)].any()


def test_the_command_lists_groups_with_the_commonest_wording_first(gistbit, create, tmp_path):
    texts = [
        "reset my lost password now please",
        *["Reset my lost password now"] * 3,
        "cancel the order",
        "",
        "",
    ]
    index = create([{"id": str(n), "text": text} for n, text in enumerate(texts)], text="text", id="id")
    (line,) = gistbit("dedupe", index.name, "--json", "--output", tmp_path / "a.csv").lines
    first, *others = line["documents"]
    assert ([one["similarity"] for one in line["documents"][:3]], others[-1]["id"]) == ([1, 1, 1], "0")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        copies = {row["_id"]: row["duplicate_of"] for row in csv.DictReader(file)}
    assert copies == dict.fromkeys("0123456", "") | {one["id"]: first["id"] for one in others}
    assert len(gistbit("dedupe", index.name, "--threshold", 1).out.splitlines()) == 2 + 3
    assert "from 0.3 to 1" in gistbit("dedupe", index.name, "--threshold", 80).error


@pytest.mark.parametrize("texts", [["one"], ["one", "two"]])
def test_an_index_may_have_no_duplicates(gistbit, create, texts):
    run = gistbit("dedupe", create([{"text": text} for text in texts], text="text").name)
    assert (run.code, run.out) == (0, "")
    assert f"Documents: {len(texts)}. Exact copies: 0." in run.err
