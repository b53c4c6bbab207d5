import csv
import gzip
import io
import json
import re
import sys
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.errors import InputError
from gistbit.files import source
from gistbit.ingest.queries import Question, read_questions
from gistbit.ingest.readers import Format, ReadOptions, read

ROWS = [
    {"id": "007", "title": 'Crème brûlée, "the best" in town'},
    {"id": "8", "title": "A café's menu; déjà vu for the señor"},
    {"id": "9", "title": "Two\nlines"},
]


def table(rows, delimiter=",", ending="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=ending).writerows(
        [list(rows[0]), *(row.values() for row in rows)]
    )
    return text.getvalue()


@pytest.fixture
def rows(tmp_path):
    def write_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read(tmp_path / name, ReadOptions(**options)))

    return write_and_read


FORMS = {
    "a.csv": table(ROWS),
    "semicolons.csv": table(ROWS, ";", "\r\n"),
    "tabs.csv": table(ROWS, "\t"),
    "A.TSV": table(ROWS, "\t"),
    "blank-rows.csv": "\n" + table(ROWS) + ",\n\n",
    "spaced.csv": "id, title\n" + re.sub(r"(?m)^(\d+),", r"\1, ", table(ROWS)).partition("\n")[2],
    "titled.csv": "Menu\nAs exported on Monday,\n\n" + table(ROWS),
    "for-excel.csv": "sep=;\n" + table(ROWS, ";"),
    "exported.tsv": "# Exported: 2024-03-01\n" + table(ROWS, "\t") + "(3 rows)\n",
    "padded.csv": table([row | {"id": f" {row['id']} "} for row in ROWS]),
    "a.jsonl": "\n\n".join(json.dumps(row, ensure_ascii=False) for row in ROWS),
    "lines.json": "\n".join(map(json.dumps, ROWS)),
    "a.json": json.dumps(ROWS, indent=2, ensure_ascii=False),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_rows(rows, name, encoding):
    data = FORMS[name].encode(encoding)
    assert rows(name, data) == rows(f"{name}.gz", gzip.compress(data)) == ROWS


@pytest.mark.parametrize("name", ["a.csv", "semicolons.csv", "a.jsonl", "a.json"])
def test_standard_input_is_told_by_its_content(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(FORMS[name].encode()))))
    assert list(read("-")) == ROWS


@given(
    st.lists(
        st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]) | st.sampled_from("\n\t\",;|\\'")),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_any_cell_comes_back(rows, titles, delimiter):
    written = [{"id": str(number), "title": title} for number, title in enumerate(titles)]
    assert rows("a.csv", table(written, delimiter, "\r\n"), encoding="utf-8") == [
        row | {"title": row["title"].strip()} for row in written
    ]


UNICODE = st.text(st.characters(codec="utf-8"))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(UNICODE, inner, max_size=3),
)


@given(
    st.lists(st.dictionaries(UNICODE, JSON, max_size=3), min_size=1),
    st.sampled_from([None, 1]),
    st.integers(1, 9),
)
def test_any_json_comes_back_wherever_a_block_ends(rows, monkeypatch, values, indent, block):
    monkeypatch.setattr(source, "BLOCK", block)
    expected = json.loads(json.dumps(values))  # two halves of an emoji become one
    assert rows("a.json", json.dumps(values, indent=indent), encoding="utf-8", format=Format.JSON) == expected
    assert (
        rows("a.jsonl", "\n".join(map(json.dumps, values)), encoding="utf-8", format=Format.JSONL) == expected
    )


@given(
    st.text('ab1,;\t"\r\n {}[]:\\é\0').map(str.encode) | st.binary(),
    st.sampled_from(["csv", "tsv", "json", "jsonl", "txt"]),
)
def test_any_bytes_give_rows_or_a_message(rows, content, suffix):
    try:
        outcome = all(isinstance(row, dict) for row in rows(f"a.{suffix}", content))
    except InputError as error:
        outcome = f"a.{suffix}:" in str(error)
    assert outcome


@pytest.mark.parametrize("columns", [[], ["title"]])
@pytest.mark.parametrize(
    "form",
    [
        "Details,,Values,\n{header}{body}",
        "# Exported: 2024-03-01\n# Source: shop, north\n{header}{body}",
        "```csv\n{header}{body}```\n",
        "{header},,EUR,(kg)\n{body}",
        "{header}{body}Total,,30.5,\n",
        "{header}{body}\n,Total:,30.5,7\nPrices may change\n",
    ],
)
def test_what_stands_around_a_table_is_skipped_with_a_notice(rows, caplog, form, columns):
    caplog.set_level("INFO", "gistbit")
    parts = {"header": "id,title,price,weight\n", "body": "1,Red shoes,10,3\n2,Blue hat,20.5,4\n3,Cap,0,0\n"}
    assert rows("a.csv", form.format(**parts), columns=columns) == rows("b.csv", "".join(parts.values()))
    assert "Skipping the" in caplog.text


@pytest.mark.parametrize("odd", ["Total,,Motor oil", "Sum,12,Band", "Hat,,", "Hat,ask,"])
def test_a_row_that_only_resembles_a_total_or_units_stays(rows, odd):
    assert len(rows("a.csv", f"title,price,shelf\n{odd}\nCap,1,x\nMug,2,y\n{odd}\n")) == 4


@pytest.mark.parametrize(
    "content",
    [
        "title,price\nHat,5\nCap,6\nTotal,7\n",
        "title,change,stock\nHat,-5,0\nCap,-6,0\nTotal,-1,0\n",
        "title,year\nHat,2005\nCap,2006\nSum,2009\n",
        "id,title\n1,Hat\n2,Cap\nX9,\n",
        "title,price\n1984,5\n2001,6\nJaws,\n",
        "id,title,price\nA,,TBD\n1,Hat,3\n2,Cap,4\n",
        "id,title\nabc,[removed]\n1,Hat\n2,Cap\n",
        "title,price\n[deleted],free\nHat,3\nCap,4\n",
        "title\nJaws\n1984\n2001\n",
    ],
)
def test_an_odd_first_or_last_row_stays(rows, content):
    assert len(rows("a.csv", content, columns=["title"])) == 3


@pytest.mark.parametrize("count", [2, 500])
@pytest.mark.parametrize(("price", "total"), [("1.25", "{:.2f}"), ("1.000 €", "{:.0f}.000 €")])
def test_a_total_is_told_from_a_product_by_its_size(rows, count, price, total):
    content = "title;price\n" + f"Hat;{price}\n" * count + f"Total;{total.format(1.25 * count)}\n"
    assert len(rows("a.csv", content, columns=["title"])) == count


def test_a_total_with_no_text_need_not_be_a_sum(rows):
    assert len(rows("a.csv", "sku,title,stars\nA,Hat,4\nB,Cap,5\nTotal,,4.5\n", columns=["title"])) == 2


def test_a_header_that_would_be_only_a_guess_stops_the_run(rows):
    for header in ("item,price\nHat,5", "title,brand\nHat,Nike", "item,brand\nRed hat,Nike"):
        assert len(rows("a.csv", header)) == 1
    with pytest.raises(InputError, match="'Red shoes Nike' may be a header or a row"):
        rows("a.csv", "Red shoes,Nike\nBlue hat,Puma\n")


def test_the_first_accent_may_come_late(rows):
    content = "title\n" + "plain old words\n" * 50_000 + "Crème brûlée à la française, très sucrée\n"
    for encoding in ("cp1252", "utf-8"):
        assert rows("a.csv", content.encode(encoding))[-1] == {
            "title": "Crème brûlée à la française, très sucrée"
        }


@pytest.mark.parametrize("name", ["a.txt", "no-suffix"])
def test_lines_of_text_stay_whole(rows, name):
    lines = ['[Help] "Quoted", with commas', "a\ttab, here", "form\x0cfeed, too"]
    assert rows(name, "\r\n\r\n".join(lines)) == [{"text": line} for line in lines]


def test_a_nul_is_kept_and_an_empty_file_has_no_rows(rows):
    assert rows("a.csv", "id,title\n1,a\0b\n", encoding="utf-8") == [{"id": "1", "title": "a\0b"}]
    assert rows("a.json", "") == []


def test_a_list_of_titles_needs_no_quotes(rows):
    assert rows("a.csv", "title\nRed, white and blue\nGreen\n")[0] == {"title": "Red, white and blue"}


def test_quotes_in_an_unquoted_tsv_are_text(rows):
    assert [row["title"] for row in rows("a.tsv", 'id\ttitle\n1\t"Jaws" returns\n2\t"Open\n')] == [
        '"Jaws" returns',
        '"Open',
    ]


@pytest.mark.parametrize(
    ("content", "options", "first"),
    [
        ("3,Fears for pension\n4,Race is on\n", {}, {"1": "3", "2": "Fears for pension"}),
        ("sport,Lakers win\nsport,Rain stops play\n", {}, {"1": "sport", "2": "Lakers win"}),
        ("a,Lakers win\nb,Shares fall\n", {"columns": ["2"]}, {"1": "a", "2": "Lakers win"}),
        ("A1,Red shoes\nA2,Blue hat\n", {}, {"1": "A1", "2": "Red shoes"}),
        ("Red shoes\nBlue hats\n", {}, {"1": "Red shoes"}),
        ("title\nBlue hats\n", {}, {"title": "Blue hats"}),
        (
            "次新基金业绩差距拉大,财经\n赴加拿大签证一再收紧,教育\n",
            {},
            {"1": "次新基金业绩差距拉大", "2": "财经"},
        ),
        ("标题,类别\n赴加拿大签证一再收紧,教育\n", {}, {"标题": "赴加拿大签证一再收紧", "类别": "教育"}),
        ("a,b\nc,d\n", {"header": False}, {"1": "a", "2": "b"}),
        ("2020,title\n5,Lakers win\n", {"columns": ["title"]}, {"2020": "5", "title": "Lakers win"}),
        (",title\n0,Lakers win\n", {}, {"1": "0", "title": "Lakers win"}),
        (" id , title,\n0,Lakers win,\n", {}, {"id": "0", "title": "Lakers win"}),
        ("id,title\n1,Lakers win\n", {"columns": ["2"]}, {"id": "1", "title": "Lakers win"}),
        ("topic,title\nsport,Lakers win\n", {"columns": ["2"]}, {"topic": "sport", "title": "Lakers win"}),
        ("n/a,Lakers win\n1,Shares fall\n", {"columns": ["2"]}, {"1": "n/a", "2": "Lakers win"}),
        ("TITLE,Cost\nhat,5\n", {"columns": ["title"], "known": ["cost"]}, {"title": "hat", "cost": "5"}),
        ("Title,title\na,b\n", {"columns": ["title"]}, {"Title": "a", "title": "b"}),
        ("My list\ntitle\nhat\n", {"columns": ["title"]}, {"title": "hat"}),
        ("a,b\nc,d\n", {"format": Format.TEXT}, {"text": "a,b"}),
    ],
)
def test_headers(rows, content, options, first):
    assert rows("a.csv", content, **options)[0] == first


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,title\n1,fine\n2,fine\n3,one, two\n", "4: it has 3 cells"),
        ("a.csv", 'id,title\n1,"open\n2,swallowed\n', "line 2 is badly quoted"),
        ("a.csv", "title,title\na,b\n", "two columns are named 'title'"),
        ("a.jsonl", '{"a": 1}\n{"a": \n', "2: it is not valid JSON"),
        ("a.jsonl", '{"a": 1}\n5\n', "2: it is not a JSON object"),
        ("a.json", '[{"a": 1}, {"a": ', "item 2: it is not valid JSON"),
        ("a.json", '[{"a": 1},', "item 2: it is not valid JSON"),
        ("a.txt.gz", gzip.compress(b"some words\n" * 99)[:-9], "ended before"),
        ("a.csv", b"\x89PNG" + bytes(range(256)) * 9, "not a text file"),
        ("a.xlsx", b"PK\x03\x04" + bytes(range(256)) * 9, "cannot be read as a workbook"),
        ("a.parquet", b"PAR1" + bytes(range(256)) * 9, "cannot be read as Parquet"),
        ("a.txt", "é\n".encode() * 99_999 + b"\xe9t\xe9\n", "--encoding"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_broken_file_is_named_with_its_fault(rows, name, content, message):
    with pytest.raises(InputError, match=f"{name}:.*{message}"):
        rows(name, content)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.json"])
def test_memory_does_not_grow_with_the_file(tmp_path, name):
    many = [{"id": str(number), "title": "word " * 200} for number in range(20_000)]
    content = {"a.csv": table(many), "a.jsonl": "\n".join(map(json.dumps, many)), "a.json": json.dumps(many)}[
        name
    ]
    (tmp_path / name).write_text(content)
    next(read(tmp_path / name))  # the detectors load their tables
    tracemalloc.start()
    count = sum(1 for _ in read(tmp_path / name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == len(many)
    assert peak < len(content) / 4


@pytest.mark.parametrize(
    ("name", "content", "question"),
    [
        ("q.txt", "red shoes\n", Question("1", "red shoes")),
        ("q.jsonl", '{"_id": "q7", "text": "red shoes"}', Question("q7", "red shoes")),
        ("q.csv", "query_id,query\n7,shoes\n", Question("7", "shoes")),
        ("q.tsv", "7\tred shoes\n8\tblue hats\n", Question("7", "red shoes")),
    ],
)
def test_queries_are_found_in_the_usual_layouts(tmp_path, name, content, question):
    (tmp_path / name).write_text(content)
    assert next(read_questions(tmp_path / name)) == question


def test_a_column_of_queries_may_be_named_by_its_number_under_a_header(tmp_path):
    (tmp_path / "q.csv").write_text("qid,words,note\n7,red shoes,x\n")
    assert list(read_questions(tmp_path / "q.csv", "2")) == [Question("7", "red shoes")]


def test_a_bad_query_stops_the_reading(tmp_path):
    (tmp_path / "q.jsonl").write_text('{"query": "a"}\n{"query\n{"query": "b"}\n')
    with pytest.raises(InputError, match=r"q\.jsonl:2: it is not valid JSON"):
        list(read_questions(tmp_path / "q.jsonl"))


def test_explain_refuses_a_text_past_the_limit(gistbit):
    assert "longer than 10,000 characters" in gistbit("explain", "a" * 10_001).error


def test_a_query_past_the_limit_is_named(tmp_path):
    (tmp_path / "q.txt").write_text("red shoes\n" + "a " * 10**6)
    with pytest.raises(InputError, match="query 2 is longer than 10,000 characters"):
        list(read_questions(tmp_path / "q.txt"))
