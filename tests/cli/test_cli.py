import json
import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from gistbit.cli import terminal
from tests.samples import TITLES, ids


def test_the_demo_shows_four_modes_side_by_side(gistbit):
    shown = gistbit("demo")
    assert gistbit("delete", "gistbit-demo").code == shown.code == 0
    assert "300 titles" in shown.out
    assert len(re.findall(r"bm25 +hash +rerank +hybrid", shown.out)) == 4


def test_from_a_file_to_a_search_to_nothing(gistbit, name, quick):
    first = gistbit("index", name, TITLES, "--teacher", "none")
    assert (first.code, first.out) == (0, "")
    assert "Taking the text from column 'title'" in first.err
    assert "0 new documents" in gistbit("index", name, TITLES, "--teacher", "none").err
    (status,) = gistbit("status", name, "--json").lines
    assert (status["name"], status["documents"], status["pending"]) == (name, 300, 0)
    assert name in gistbit("status").out
    assert "Sourdough bread" in gistbit("search", name, "sourdough", "-k", 1).out
    for change in (["--text", "topic"], ["--bits", 64], ["--teacher", "other"]):
        assert "--replace" in gistbit("index", name, TITLES, *change).error
    assert gistbit("delete", name).code == 0
    assert "no index named" in gistbit("search", name, "sourdough").error


def test_search_prints_a_line_for_each_query_in_order(gistbit, news, tmp_path):
    (tmp_path / "queries.txt").write_text("sick dog\ncheap flights\n")
    lines = gistbit(
        "search", news.name, "--queries", tmp_path / "queries.txt", "-k", 2, "--offset", 1, "--json"
    ).lines
    assert lines == [
        {
            "query": query,
            "hits": [
                {"id": h.id, "score": h.score, "distance": h.distance, "source": h.source}
                for h in news.search(query, 3)[1:]
            ],
        }
        for query in ("sick dog", "cheap flights")
    ]


def test_search_explains_filters_and_facets(gistbit, news):
    shown = gistbit(
        "search", news.name, "apple pie", "--explain", "--filter", "topic=food", "--facet", "topic"
    ).out
    assert re.search(r"shared words: apple, pie; shared concepts: .*; distance \d+ of 256 bits", shown)
    assert re.search(r"(\d+) documents match.\ntopic: food \(\1\)", shown)


def test_the_request_that_is_shown_gives_the_same_hits(gistbit, news):
    line, body = gistbit(
        "search", news.name, "sick dog", "--filter", "id<200", "--show-query"
    ).out.splitlines()
    response = news.client.transport.perform_request(*line.split(), body=json.loads(body))
    assert [hit["_id"] for hit in response["hits"]["hits"]] == ids(
        news.search("sick dog", filters=["id<200"])
    )


def test_similar(gistbit, news):
    (line,) = gistbit("similar", news.name, "42", "--json").lines
    assert [hit["id"] for hit in line["hits"]] == ids(news.similar("42"))


def test_explain_needs_no_index_and_uses_one_when_named(gistbit, news):
    (line,) = gistbit("explain", "apples and pears", "--json").lines
    assert [(term["term"], term["concepts"][0]["name"]) for term in line["terms"]] == [
        ("apple", "fruit"),
        ("pear", "fruit"),
    ]
    assert re.search(r"apple +fruit 0\.\d\d", gistbit("explain", "apples", "--index", news.name).out)


def test_compare_prints_each_mode_and_writes_a_report(gistbit, news, tmp_path):
    (queries := tmp_path / "queries.csv").write_text("id,query,topic\nq1,sourdough,food\nq2,puppy,pets\n")
    (qrels := tmp_path / "qrels.tsv").write_text(f"q1\t{news.search('sourdough')[0].id}\t1\n")
    lines = gistbit("compare", news.name, "--queries", queries, "--qrels", qrels, "--json").lines
    assert [line["mode"] for line in lines] == ["bm25", "hash", "rerank", "hybrid"]
    assert lines[0]["metrics"]["ndcg@10"] == 1
    shown = gistbit(
        "compare", news.name, "--queries", queries, "--label", "topic", "--report", tmp_path / "a.html"
    )
    assert "precision@100" in shown.out
    assert re.search(
        r"Best by ndcg@10: (hash|hybrid|rerank), .* against bm25's .* is not significant", shown.out
    )
    assert "puppy" in (tmp_path / "a.html").read_text(encoding="utf-8")


def test_a_document_cannot_drive_the_terminal(gistbit, create):
    index = create(
        [{"id": "\x1b[2J", "text": "[red]apple[/red] \x1b]0;title\x07 :smile:", "kind": "\x9b2J"}],
        text="text",
    )
    shown = gistbit("search", index.name, "apple", "--explain", "--facet", "kind").out
    assert "[red]apple[/red] ]0;title :smile:" in shown
    assert not set(shown) & set("\x1b\x07\x9b")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["index", "a", "absent.csv"], "There is no file absent.csv"),
        (
            ["index", "a", TITLES, "--text", "body"],
            "no row has a column 'body'. The columns are 'id', 'title', 'topic'",
        ),
        (["index", TITLES], "Give a name for the index"),
        (["index", TITLES, TITLES], "Give a name for the index"),
        (["index", "Bad Name", TITLES], "cannot name an index"),
        (["index", "a", TITLES, "--encoding", "klingon"], "unknown encoding: klingon"),
        (["index", "a", TITLES, "--mapping", TITLES], "not valid JSON"),
        (["search", "test-news"], "either a text or --queries"),
        (["search", "test-news", " "], "empty"),
        (["search", "test-news", "sick", "dog"], "several words: 'sick dog'"),
        (["search", "test-news", "dog", "--filter", "topik=pets"], "Did you mean topic?"),
        (["search", "test-news", "--queries", "absent.txt"], "There is no file"),
        (["compare", "test-news", "--queries", TITLES], "--qrels FILE or --label"),
        (["compare", "test-news", "--queries", TITLES, "--label", "class"], "no row has a column 'class'"),
        (["delete", "absent"], "no index named 'absent'"),
    ],
)
def test_bad_input_gets_one_line(gistbit, news, arguments, message):
    assert message in gistbit(*arguments).error


def test_a_search_imports_nothing_that_only_a_fit_needs(news, url):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "gistbit",
        "search",
        news.name,
        "dog",
        "--explain",
        "--url",
        url,
    ]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    packages = set(re.findall(r"\| +(\w+)", imports))
    assert "numpy" in packages
    assert not packages & {"torch", "nltk", "sklearn", "networkx", "transformers", "matplotlib"}


def test_the_version_is_the_packages(gistbit):
    assert gistbit("--version").out == f"gistbit {version('gistbit')}\n"


def test_bash_completes_commands_and_values():
    def completed(line):
        asked = {"_GISTBIT_COMPLETE": "complete_bash", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        command = [sys.executable, "-m", "gistbit"]
        return subprocess.check_output(command, env=os.environ | asked, text=True).split()

    assert completed("gistbit cl") == ["classify", "cluster"]
    assert completed("gistbit search news --mode h") == ["hash", "hybrid"]


def test_a_long_step_says_in_a_log_how_far_it_is(monkeypatch, capsys):
    with terminal.progress_bar("Loading", 2_000) as advance:
        advance(500)
        monkeypatch.setattr(terminal, "LOG_SECONDS", 0)
        advance(1_000)
    assert capsys.readouterr().err == "Loading...\nLoading: 1,500 of 2,000\n"


def test_a_table_shows_what_was_filtered_on(gistbit, news):
    shown = gistbit(
        "search", news.name, "sick dog", "--filter", "topic=pets", "--filter", "concept=animal"
    ).out
    assert shown.split()[:5] == ["id", "score", "distance", "topic", "text"]
    assert re.search(r"\d+ +pets +\w", shown)
    assert "with their case" in gistbit("search", news.name, "sick dog", "--filter", "topic=Pets").out


@pytest.mark.parametrize("arguments", [["status"], ["search", "news", "dog"], ["attach", "news"]])
def test_only_a_command_that_needs_a_new_node_downloads_one(gistbit, arguments, monkeypatch, tmp_path):
    monkeypatch.delenv("GISTBIT_URL")
    monkeypatch.setenv("GISTBIT_HOME", str(tmp_path))
    assert "give --url" in gistbit(*arguments).error
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("ids", "is_suggested"), [("123", True), ("121", False)])
def test_a_column_like_an_id_is_only_suggested(gistbit, name, quick, tmp_path, ids, is_suggested):
    (file := tmp_path / "a.csv").write_text("ticket_id,text\n" + "".join(f"{id},apple pie\n" for id in ids))
    assert ("'ticket_id', give --id" in gistbit("index", name, file, "--teacher", "none").err) == is_suggested
    assert gistbit("status", name, "--json").lines[0]["documents"] == 3
