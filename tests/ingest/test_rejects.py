import gzip
import json
import os
from functools import reduce

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.errors import InputError, RejectedRows
from gistbit.files import json_rows, source, tables
from gistbit.files.rows import MAX_ROW
from gistbit.ingest.columns import Columns, Source
from gistbit.ingest.fields import FieldSurvey
from gistbit.ingest.readers import source_of
from gistbit.ingest.spool import Spool
from tests.ingest.spooling import spooled, written


def nested(depth):
    return '{"id": 5, "title": "a", "x": ' + "[" * depth + "]" * depth + "}"


BAD_LINES = {
    "not valid JSON": '{"id": 5, "title": ',
    "not a JSON object": "5",
    "the id in 'id'": '{"id": NaN, "title": "a"}',
    "holds an object": '{"id": 5, "odd": 1, "title": {"en": "a"}}',
    "is reserved": '{"id": 5, "title": "a", "n": "word", "gistbit": 1}',
    "over 900 fields": json.dumps({"id": 5, "title": "a"} | {f"f{n}": n for n in range(999)}),
    "larger than": json.dumps({"id": 5, "title": "a" * MAX_ROW}),
    "nested more than": nested(300),
    "more than 250": nested(900),
    "levels deep": nested(100_000),
}


@pytest.mark.parametrize("reason", BAD_LINES)
def test_a_bad_line_is_rejected_and_leaves_no_trace_in_the_mapping(tmp_path, reason):
    path = written(tmp_path / "a.jsonl", f'\n{BAD_LINES[reason]}\n{{"id": 1, "title": "a", "n": 2}}\n')
    result = spooled(path, id="id")
    assert (result.ids, result.types) == (["1"], {"id": "double", "n": "double", "title": "text"})
    (rejected,) = result.rejected
    assert (rejected["source"], rejected["line"]) == (str(path), 2)
    assert reason in rejected["reason"]


def test_bad_rows_of_a_table_are_kept_with_their_lines(tmp_path):
    content = 'id,title\n1,"two\nlines"\n2,one, two\n3,"Jaws" returns\n,no id\n5,fine\n'
    result = spooled(written(tmp_path / "a.csv", content), id="id")
    assert result.ids == ["1", "5"]
    assert {entry["line"]: entry["row"] for entry in result.rejected} == {
        4: ["2", "one", " two"],
        5: '3,"Jaws" returns',
        6: {"id": "", "title": "no id"},
    }


def test_a_bad_row_does_not_change_how_a_tsv_is_quoted(tmp_path):
    result = spooled(written(tmp_path / "a.tsv", 'id\ttitle\n1\t"a ""b"""\n2\tc\td\n'))
    assert (result.rows, len(result.rejected)) == ([{"id": "1", "title": 'a "b"'}], 1)


def test_what_json_cannot_hold_is_rejected_with_a_sketch():
    deep = reduce(lambda inner, _: [inner], range(100_000), [])
    result = spooled(["a text", {"title": "a", "x": {1}}, {"title": deep}, {"title": "b"}])
    assert result.rows == [{"title": "b"}]
    assert [entry["row"][:14] for entry in result.rejected] == ["a text", "{'title': 'a',", "{'title': [[[["]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "{a\n{b\n", "a.jsonl:1: it is not valid JSON.* None of the first rows"),
        ("a.csv", "id,title\n,a\n,b\n", "a.csv:2: the id in 'id'.* None of the first rows"),
        ("a.csv", "sku,title\n1,a\n", "no row has a column 'id'"),
        ("a.csv", 'id,title\n1,a\n2,"open\n3,b\n', "line 3 is badly quoted"),
        ("a.json", f"[{nested(100_000)}]", "item 1: it is nested"),
    ],
    ids=range(5),
)
def test_a_fault_of_the_whole_file_stops_the_run(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        spooled(written(tmp_path / name, content), id="id")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a" * 10**6, "line 1 is longer than"),
        ("a.csv", "id,title\n1," + '"a\n",' * 10**5, "the row at line 2 has no end"),
        ("a.json", '[{"title": "' + "a" * 10**6 + '"}]', "item 1: it has no end"),
        ("a.txt.gz", gzip.compress(b"a\n" * 10**6), "unpacks to over 200 times"),
    ],
    ids=range(4),
)
def test_reading_ends_at_a_limit(tmp_path, monkeypatch, name, content, message):
    for module in (source, tables, json_rows):
        monkeypatch.setattr(module, "MAX_LINE", 10**5)
    monkeypatch.setattr(source, "FREE_INFLATION", 10**6)
    with pytest.raises(InputError, match=message):
        list(source_of(written(tmp_path / name, content)).rows)


def test_the_file_is_new_private_and_made_only_for_a_rejected_row(home, tmp_path):
    path, before = written(tmp_path / "a.csv", "id,title\n\n1,a\n"), set(home.glob("rejects/*"))
    with Spool(Columns(["title"]), FieldSurvey(["title"], {})) as spool:
        spool.fill([Source.of([{"title": "b"}]), source_of(path)])
        spool.raise_rejected()
        assert set(home.glob("rejects/*")) == before
        spool.reject(next(spool.batches())[1], "refused")
        with pytest.raises(
            RejectedRows, match=r"1 row was rejected, and the others .*a\.csv:3: refused"
        ) as caught:
            spool.raise_rejected()
    assert set(home.glob("rejects/*")) - before == {caught.value.path}
    assert os.name == "nt" or not caught.value.path.parent.stat().st_mode & 0o077
    entry = {"source": str(path), "line": 3, "reason": "refused", "row": {"id": "1", "title": "a"}}
    assert (caught.value.count, json.loads(caught.value.path.read_text())) == (1, entry)


@given(st.lists(st.tuples(st.text(min_size=1, max_size=1).filter(str.isalnum), st.text()), min_size=1))
def test_only_the_last_row_of_each_id_is_yielded(pairs):
    result = spooled([{"_id": id, "title": title} for id, title in pairs])
    assert sorted(zip(result.ids, (row["title"] for row in result.rows), strict=True)) == sorted(
        dict(pairs).items()
    )


def test_ids_from_content_are_yielded_once_too():
    rows = [{"title": "a"}, {"title": "a"}]
    ids = spooled(rows).ids
    assert spooled(rows, rows).ids == ids
    assert spooled([*rows, {"_id": ids[0], "title": "b"}]).ids == ids[::-1]


def test_the_rest_load_and_the_exit_is_not_zero(gistbit, client, name, quick, tmp_path):
    path, rejects = (
        written(tmp_path / "a.csv", "id,title\n1,red hat\n2,a,b\n3,old cap\n"),
        tmp_path / "r.jsonl",
    )
    command = "index", name, path, "--text", "title", "--teacher", "none", "--rejects"
    assert "would overwrite the input" in gistbit(*command, path).error
    assert "a folder that exists" in gistbit(*command, tmp_path / "no" / "r.jsonl").error
    for _ in ("creating", "adding"):
        assert str(rejects) in gistbit(*command, rejects).error
        assert json.loads(rejects.read_text())["row"] == ["2", "a", "b"]
        assert client.count(index=name)["count"] == 2
        rejects.unlink()
