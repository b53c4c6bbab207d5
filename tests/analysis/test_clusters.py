import csv
import shutil
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from gistbit import analysis
from gistbit.analysis import traits
from gistbit.analysis.agreement import agreement, pair_agreement
from gistbit.analysis.clusters import mixture
from gistbit.errors import InputError
from gistbit.hashing.codes import rounded
from gistbit.kb.builtin import builtin_enricher
from gistbit.settings import Representation
from tests.live import fill, hits, rows, theirs, writing, wrong_codes
from tests.samples import products

FIVE = [row for row in products(9_000) if int(row["department"][1:]) < 5]


@pytest.fixture
def five(create):
    return create([*FIVE, {"id": "blank", "title": " "}], text="title", id="id")


def test_every_representation_finds_the_departments(five):
    for representation in Representation:
        found = analysis.cluster(five, 5, representation=representation, truth="department")
        assert found.score.accuracy > 0.9, representation
        assert found.numbers[found.ids.index("blank")] is None
        sizes = [cluster.size for cluster in found.clusters]
        assert sizes == sorted(sizes, reverse=True) == [found.numbers.count(number) for number in range(1, 6)]
    assert analysis.cluster(five).numbers == analysis.cluster(five, 5).numbers


@pytest.mark.parametrize("sizes", [[200] * 3, [600, 60, 60, 60], [40] * 16])
def test_planted_clusters_are_counted_and_found(sizes):
    rng, true = np.random.default_rng(0), np.arange(len(sizes)).repeat(sizes)
    codes = rounded(rng.standard_normal((len(sizes), 256))[true] + rng.standard_normal((len(true), 256)))
    assert mixture.best_count(codes) == len(sizes)
    assert (
        agreement(mixture.fit_mixture(codes, len(sizes), 0).assign(codes).tolist(), true.tolist()).accuracy
        == 1
    )


def test_a_name_takes_only_concepts_that_several_terms_share():
    texts = ["track my pears", "track my plums", "track my apricots"]
    shared = {concept for own in traits.shared_concepts(texts, builtin_enricher()) for concept in own}
    assert "fruit" in shared
    assert not shared & set(builtin_enricher().named(builtin_enricher().enrich(["track"]).concepts, 1)[0])


def test_scores_of_a_case_worked_by_hand():
    score = agreement([1, 1, 1, 2, None, 2], ["a", "a", "b", "B", "a", ""])
    assert (score.accuracy, score.f_measure, score.rows) == (0.75, pytest.approx((0.8 + 2 / 3) / 2), 4)


@given(
    st.lists(
        st.tuples(st.sampled_from([None, 1, 2]), st.sampled_from(["", "a", "b"])), min_size=1, max_size=12
    )
)
def test_pair_scores_agree_with_counting_the_pairs(items):
    ours, true = zip(*items, strict=True)
    found, wanted = (
        {(a, b) for a, b in combinations(range(len(one)), 2) if one[a] and one[a] == one[b]}
        for one in (ours, true)
    )
    assert pair_agreement(ours, true).f1 == pytest.approx(
        2 * len(found & wanted) / max(len(found) + len(wanted), 1)
    )


def test_a_document_that_waits_for_sync_is_clustered_by_its_new_text(five):
    moved, other = FIVE[0], next(row for row in FIVE if row["department"] != FIVE[0]["department"])
    five.client.update(index=five.name, id=moved["id"], body={"doc": {"title": other["title"]}}, refresh=True)
    found = analysis.cluster(five, 5)
    numbers = dict(zip(found.ids, found.numbers, strict=True))
    assert numbers[moved["id"]] == numbers[other["id"]]


def test_writing_back_adds_two_fields_and_changes_nothing_else(client, name, attach):
    fill(client, name, rows(600))
    index, before = attach(), hits(client, name)
    for k in (7, 3):
        found = analysis.cluster(index, k)
        found.write("topic")
        after = hits(client, name)
        for id, number in zip(found.ids, found.numbers, strict=True):
            added = {"topic": number, "topic_name": found.clusters[number - 1].name}
            assert (after[id]["_source"], after[id]["_version"]) == (before[id]["_source"] | added, 1)
    assert found.write("topic") == 0
    assert index.search(FIVE[0]["title"], filters=["topic=2"])[0].source["topic"] == 2
    assert (wrong_codes(index), index.status().pending) == ([], 0)
    with pytest.raises(InputError, match="has a field 'department' already"):
        found.write("department")


def test_writing_back_loses_no_other_write(client, name, attach):
    fill(client, name, rows(3_000))
    found = analysis.cluster(attach(), 5)
    with writing(client, name, found.ids) as expected:
        assert found.write("topic") > 2_000
    stored = {
        id: {key: one[key] for key in one if not key.startswith("topic")}
        for id, one in theirs(client, name).items()
    }
    assert stored == expected


def test_a_field_that_the_mapping_does_not_list_is_kept(client, name, attach):
    fill(client, name, rows(60), mappings={"dynamic": False, "properties": {"title": {"type": "text"}}})
    with pytest.raises(InputError, match="has a field 'department' already"):
        analysis.cluster(attach(), 2).write("department")


def test_each_index_of_a_pattern_is_checked_for_the_field(client, name, attach):
    fill(client, f"{name}-1", rows(60))
    index = attach(to=f"{name}-*")
    analysis.cluster(index, 2).write("topic")
    mapping = {"dynamic": False, "properties": {"title": {"type": "text"}}}
    fill(client, f"{name}-2", [{"title": "a b", "topic": "mine"}], mappings=mapping)
    with pytest.raises(InputError, match="has a field 'topic' already"):
        analysis.cluster(index, 2).write("topic")


def test_a_text_that_changed_meanwhile_gets_no_cluster(five):
    found = analysis.cluster(five, 5)
    five.add([{"id": FIVE[0]["id"], "title": "another text"}])
    assert found.write("topic") == len(FIVE) - 1
    assert "topic" not in theirs(five.client, five.name)[FIVE[0]["id"]]


def test_the_command_prints_writes_and_scores(gistbit, news, tmp_path):
    run = gistbit(
        "cluster", news.name, "-k", 15, "--truth", "topic", "--json", "--output", tmp_path / "a.csv"
    )
    assert {line["cluster"] for line in run.lines} == set(range(1, 16))
    assert "on 300 labelled documents" in run.err
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        written = list(csv.DictReader(file))
    assert list(written[0]) == ["_id", "id", "title", "topic", "cluster", "cluster_name"]
    assert [(row["_id"], int(row["cluster"])) for row in written] == [
        (one["id"], one["cluster"]) for one in run.lines
    ]
    assert run.lines[0]["name"] in gistbit("cluster", news.name, "-k", 15).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-k", 1], "2 to 1,000"),
        (["-k", 400], "too few for 400"),
        (["--truth", "kind"], "no field 'kind'"),
        (["--write", "topic"], "already"),
        (["--write", "gistbit"], "cannot name"),
        (["--report", "a.csv"], ".html"),
    ],
)
def test_bad_options_get_one_line(gistbit, news, arguments, message):
    assert message in gistbit("cluster", news.name, *arguments).error


def test_the_report_draws_each_text_and_keeps_it_text(gistbit, create, tmp_path):
    text = "</title><script>document.title = 1</script> <img src=x>"
    index, path = create([*FIVE[:99], {"title": text}], text="title"), tmp_path / "map.html"
    assert gistbit("cluster", index.name, "-k", 5, "--report", path).code == 0
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(path.as_uri())
        assert page.title() == f"{index.name}: 5 clusters"
        assert (page.locator("circle").count(), page.locator("script, img").count()) == (100, 0)
        assert any(one.endswith(text) for one in page.locator("circle title").all_text_contents())
        page.locator("svg a text").last.click()
        assert page.locator("tr:target").get_attribute("id") == "cluster-5"


def test_typical_texts_are_no_near_copies_while_there_are_others():
    texts = [
        "How can I top up?",
        "how can i top up",
        "How do I top up?",
        "My top-up failed",
        "Add money by card",
    ]
    codes = np.zeros((len(texts), 32), np.uint8)
    assert traits.typical(texts, codes) == [texts[0], *texts[3:]]
    assert traits.typical(texts[:3], codes[:3]) == texts[:3]
