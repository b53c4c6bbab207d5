import json

import pytest

from gistbit.errors import InputError
from gistbit.evaluation import Baseline, ByQrels, Question, read_baseline, tuning
from gistbit.search_templates.hits import Hit, Results
from tests.samples import titles

MATCH = {"match": {"title": "{{query}}"}}


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (MATCH, "utf-8"),
        ({"query": MATCH, "size": 3}, "utf-8-sig"),
        ({"match": {"title": "%SearchText%"}}, "utf-16"),
    ],
)
def test_a_baseline_is_a_query_or_a_search_and_the_text_stays_text(tmp_path, content, encoding):
    (tmp_path / "q.json").write_text(json.dumps(content), encoding)
    text = '"}}, \\1 {{query}}'
    assert read_baseline(tmp_path / "q.json").lexical(text) == {"match": {"title": text}}


@pytest.mark.parametrize("body", [{"match": {"title": "dog"}}, [MATCH], {"query": "{{query}}"}])
def test_a_baseline_needs_a_placeholder_in_a_query(body):
    with pytest.raises(InputError, match="where the text goes"):
        Baseline(body)


def test_a_baselines_post_filter_binds_the_hybrid_too():
    late = {"term": {"topic": "pets"}}
    assert Baseline({"query": MATCH, "post_filter": late}).lexical("a")["bool"]["filter"] == late


def test_queries_that_the_baseline_cannot_parse_are_left_out(news, caplog):
    baseline = Baseline({"query_string": {"query": "{{query}}", "default_field": "titel"}})
    plain, broken = Question("1", "dog", ""), Question("2", 'dog "(', "")
    assert baseline.runnable(news, [plain, broken]) == [plain]
    assert ["fails on 1" in caplog.text, "finds nothing" in caplog.text] == [True, True]
    with pytest.raises(InputError, match="fails on every query"):
        baseline.runnable(news, [broken])


def test_no_text_is_both_tuned_on_and_scored():
    questions = [Question(str(n), f"{'Text' if n < 30 else 'text '} {n % 30}", "") for n in range(60)]
    seen, rest = tuning.split(questions)
    assert len(seen) == len(rest) == 30
    assert not {one.text.split()[1] for one in seen} & {one.text.split()[1] for one in rest}
    with pytest.raises(InputError, match="needs 20"):
        tuning.split(questions[:19])


@pytest.mark.parametrize(("good", "expected"), [({0.8, 0.9}, 0.8), ({0}, 0), (set(), 0.5)])
def test_the_best_weight_wins_and_of_equals_the_nearest_to_the_default(good, expected):
    def search(text, k, weight):
        return Results(text, [Hit("right" if weight in good else "wrong", 1, None, {}, {}, None)])

    assert tuning.best_weight(search, [Question("q", "a", "")], ByQrels({"q": {"right": 1}})) == expected


@pytest.mark.parametrize("with_baseline", [False, True])
def test_the_command_scores_the_users_query_and_stores_the_weight(gistbit, create, tmp_path, with_baseline):
    index = create(titles()[30:], text="title", label="topic")
    (tmp_path / "q.jsonl").write_text(
        "\n".join(json.dumps({"text": row["title"], "topic": row["topic"]}) for row in titles()[:30])
    )
    (tmp_path / "own.json").write_text(json.dumps({"query": MATCH}))
    options = [
        "--tune",
        "--report",
        tmp_path / "r.html",
        *["--baseline", tmp_path / "own.json"] * with_baseline,
    ]
    lines = gistbit(
        "compare", index.name, "--queries", tmp_path / "q.jsonl", "--label", "topic", "--json", *options
    ).lines
    rows, status = {line["mode"]: line for line in lines}, index.status()
    assert list(rows)[4:] == ["baseline", "hybrid+baseline"] * with_baseline + ["tuned"]
    assert {line["queries"] for line in lines} == {15}
    assert (status.weight, status.lexical_weight)[:: -1 if with_baseline else 1] == (
        rows["tuned"]["weight"],
        0.5,
    )
    assert rows["tuned"]["weight"] != 0.5
    assert not with_baseline or rows["baseline"]["metrics"] == pytest.approx(rows["bm25"]["metrics"])
    assert "found on other queries" in (tmp_path / "r.html").read_text()
