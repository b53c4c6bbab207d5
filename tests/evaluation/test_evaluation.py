import shutil

import ir_measures
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright
from scipy import stats

from gistbit import Hit
from gistbit.errors import InputError
from gistbit.evaluation import ByLabel, ByQrels, Question, compare, metrics, read_qrels, report, significance
from tests.samples import titles

MEASURES = {"ndcg@10": "nDCG@10", "precision@10": "P@10", "precision@100": "P@100"}
MEASURES |= {"recall@10": "R@10", "recall@100": "R@100", "mrr@10": "RR@10"}
DOCUMENTS = st.integers(0, 120).map(str)
QUESTIONS = [
    Question("1", "physician medication", "health"),
    Question("2", "<script>document.title='taken'</script> cheap flights <img src=x>", "travel"),
    Question("3", "puppy", "pets"),
    Question("4", "striker", "football and sport"),
    Question("5", "no such label", "absent"),
]


@given(
    st.dictionaries(DOCUMENTS, st.integers(0, 3), min_size=1).filter(lambda grades: any(grades.values())),
    st.permutations(list(map(str, range(120)))),
    st.integers(1, 100),
)
def test_metrics_agree_with_ir_measures(grades, ranking, length):
    ranking = ranking[:length]
    ours = metrics.score(
        [[grades.get(id, 0) for id in ranking]], [ByQrels({"q": grades}).relevant(Question("q", ""))]
    )
    run = {"q": {id: float(-rank) for rank, id in enumerate(ranking)}}
    theirs = ir_measures.calc_aggregate(map(ir_measures.parse_measure, MEASURES.values()), {"q": grades}, run)
    assert {MEASURES[name]: values[0] for name, values in ours.items()} == pytest.approx(
        {str(m): v for m, v in theirs.items()}
    )


def test_significance_marks_real_gaps_only():
    rng = np.random.default_rng(0)
    base = rng.random(200)
    scores = {
        "low": base,
        "same": base,
        "noisy": base + rng.normal(0, 0.2, 200),
        "high": base + rng.normal(0.2, 0.2, 200),
    }
    assert significance.beats(scores) == {
        "low": [],
        "same": [],
        "noisy": [],
        "high": ["low", "same", "noisy"],
    }
    assert significance.p_value(scores["noisy"] - base) == pytest.approx(
        stats.ttest_rel(scores["noisy"], base).pvalue
    )
    assert significance.beats({"a": np.ones(2), "b": np.zeros(2)}) == {"a": [], "b": []}


@pytest.mark.parametrize(
    "content",
    [
        "query-id\tcorpus-id\tscore\nq1\t0\t2\nq1\t<d:a,b>\t0\n",
        "q1 0 0 2\r\nq1 Q0 <d:a,b> 0\r\n\r\n",
        '\ufeffquery,document,grade\nq1,0,2.0\n"q1","<d:a,b>","0"\n',
    ],
)
def test_qrels_are_read_in_the_usual_layouts(tmp_path, content):
    (tmp_path / "qrels").write_bytes(content.encode())
    assert read_qrels(tmp_path / "qrels").grades == {"q1": {"0": 2, "<d:a,b>": 0}}


def test_a_bad_judgment_is_quoted(tmp_path):
    (tmp_path / "qrels").write_text("q1\td1\t1\nq2\td2\tyes\n")
    with pytest.raises(InputError, match="yes"):
        read_qrels(tmp_path / "qrels")


@pytest.fixture(scope="module")
def comparison(news):
    return compare(news, QUESTIONS, ByLabel(news.client, news.name, "topic"))


def test_labels_score_as_the_qrels_that_they_stand_for(news, comparison):
    qrels = {q.id: {row["id"]: 1 for row in titles() if row["topic"] == q.label} for q in QUESTIONS}
    by_qrels = compare(news, QUESTIONS, ByQrels(qrels))
    assert comparison.questions == QUESTIONS[:4]
    assert {mode: run.means for mode, run in comparison.runs.items()} == {
        m: run.means for m, run in by_qrels.runs.items()
    }
    assert comparison.runs["hybrid"].means["ndcg@10"] > comparison.runs["bm25"].means["ndcg@10"] + 0.2


def test_judgments_for_other_queries_are_an_error(news):
    with pytest.raises(InputError, match="No query has a relevant document"):
        compare(news, QUESTIONS, ByQrels({"other": {"1": 1}}))


def test_the_report_stands_alone_in_a_browser_and_shows_queries_as_text(comparison, tmp_path):
    path, requests = tmp_path / "report.html", []
    path.write_text(report.render(comparison, "news", ["title"]), encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.goto(path.as_uri())
        assert page.title() == "news: search modes compared"
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True, True]
        assert (
            f"{comparison.runs['hash'].means['ndcg@10']:.3f}"
            in page.locator(".scores tr").nth(2).inner_text()
        )
        assert QUESTIONS[1].text in page.locator("body").text_content()
    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]


def test_the_report_lists_the_worst_losses_first(comparison):
    won, lost = report.extremes(comparison, "bm25")
    assert not won
    scores = {mode: run.scores["ndcg@10"] for mode, run in comparison.runs.items()}
    assert lost[0].margin == min((scores["bm25"] - scores[mode]).min() for mode in scores) < 0
    assert [example.margin for example in lost] == sorted(example.margin for example in lost)


def test_an_id_that_several_indexes_have_counts_once():
    hits = [Hit(id, 0, None, {}, {}, None) for id in "aba"]
    assert ByQrels({"q": {"a": 2}}).gains(Question("q", "text", ""), hits) == [2, 0, 0]
