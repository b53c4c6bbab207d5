from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gistbit.errors import InputError
from gistbit.files.spellings import readings
from tests.ingest.spooling import spooled, written


@pytest.fixture
def column(tmp_path):
    def spool(values, **options):
        content = "title;x\n" + "".join(f"a hat;{value}\n" for value in values)
        return spooled(written(tmp_path / "a.csv", content), **options)

    return spool


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (["1,200.50", "1,200", "7"], ["1200.50", "1200", "7"]),
        (["1.200,50", "1.200", "n/a"], ["1200.50", "1200", "n/a"]),
        (["1,200", "12,5"], ["1.200", "12.5"]),
        (["1.234", "0.5"], ["1.234", "0.5"]),
        (["1.234.567", "1.234"], ["1234567", "1234"]),
        (["1\u202f200,5", "1'200.5", "1,23,456"], ["1200.5", "1200.5", "123456"]),
        (["−7.25", "(7.25)", "7.25-", "１２．５"], ["-7.25", "-7.25", "-7.25", "12.5"]),
        (["$1,200.50", "-$3", "4", "#DIV/0!"], ["1200.50", "-3", "4", "#DIV/0!"]),
        (["19,90 €", "1,5E+03"], ["19.90", "1.5E+03"]),
        (["01/02/2024", "13/02/2024", ""], ["2024-02-01", "2024-02-13", ""]),
        (["1/2/24", "2/13/2024"], ["2024-01-02", "2024-02-13"]),
        (["31.01.2024", "2024-03-01"], ["2024-01-31", "2024-03-01"]),
        (["13.10.24", "01.11.24", "31.12.9999"], ["2024-10-13", "2024-11-01", "9999-12-31"]),
        (["555 123 456", "1 200", "(7)"], ["555123456", "1200", "-7"]),
        (["0.5", "1e-200"], ["0.5", "1e-200"]),
        (["2024/3/1", "2024年3月1日", "1-Mar-24", "March 1st, 2024"], ["2024-03-01"] * 4),
        (["3/13/2024 12:05 AM", "3/13/2024 1:05:09 PM"], ["2024-03-13T00:05:00", "2024-03-13T13:05:09"]),
        (["Fri, 01 Mar 2024 10:00:00 GMT"], ["2024-03-01T10:00:00+00:00"]),
    ],
    ids=str,
)
def test_another_spelling_gives_the_documents_ids_and_mapping_of_the_plain_one(column, typed, plain):
    result = column(typed)
    assert [row["x"] for row in result.rows] == plain
    assert result.types["x"] in ("double", "date")
    assert result == column(plain)
    assert len(set(result.ids)) == len(typed)


@pytest.mark.parametrize(
    "typed",
    [
        ["007", "1,5"],
        ["1,200", "ask"],
        ["1,5", "01/02/2024"],
        ["$5", "€5"],
        ["1.2.24"],
        ["192.168.100.200"],
        ["31/02/2024"],
        ["10²"],
        ["+1 555 123"],
        ["555 123 456", "612 345 678", ""],
        ["12.345.678", "23.456.789"],
        ["101,102,103"],
        ["(2019)", "(7)"],
        ["1990-", "2004-"],
        ["10.11.12", "10.15.17"],
        ["12/13/14", "8/10/12"],
        ["24.01.31", "24.02.01"],
        ["2024.1.2", "2023.10.12"],
        ["4000.01.20", "10-20-3000"],
    ],
    ids=str,
)
def test_codes_and_mixed_columns_stay_as_typed(column, typed):
    result = column(typed)
    assert ([row["x"] for row in result.rows], result.types["x"]) == (typed, "keyword")


@pytest.mark.parametrize(
    ("typed", "option", "way", "plain"),
    [
        (["1,200", "5"], "decimal", "point", "1200"),
        (["1.234"], "decimal", "point", "1.234"),
        (["1.234"], "decimal", "comma", "1234"),
        (["01/02/2024"], "dates", "dmy", "2024-02-01"),
        (["01/02/2024", "13/01/2024", "01/13/2024"], "dates", "mdy", "2024-01-02"),
    ],
)
def test_an_ambiguous_value_needs_an_option(column, typed, option, way, plain):
    with pytest.raises(InputError, match=f"a.csv:2: '{typed[0]}' in column 'x' may be .*--{option} {way}"):
        column(typed)
    assert column(typed, **{option: way}).rows[0]["x"] == plain


@pytest.mark.parametrize(
    ("name", "content", "plain"),
    [
        ("a.csv", "title,x\nhat,1.234\n", "1.234"),
        ("a.jsonl", '{"title": "hat", "x": "1.234"}', "1.234"),
        ("a.tsv", "title\tx\ty\nhat\t1.234\t9.99\n", "1.234"),
        ("a.csv", 'title,x,y\nhat,"$1,200",9.99\n', "1200"),
    ],
)
def test_the_rest_of_a_file_may_show_that_it_has_decimal_points(tmp_path, name, content, plain):
    result = spooled(written(tmp_path / name, content))
    assert (result.rows[0]["x"], result.types["x"]) == (plain, "double")


@pytest.mark.parametrize(
    "content",
    [
        'title,x\nhat,"1,234"\n',
        "title,x\nhat,1.234 €\n",
        'title,x,y\nhat,1.234,"9,99"\n',
        "title,x,y\nhat,1.234,31.01.2024\n",
        "title;x;y\nhat;1.234;2.5\n",
        "title\tx\nhat\t1.234\n",
    ],
)
def test_a_decimal_point_is_not_presumed_against_any_sign_or_without_one(tmp_path, content):
    with pytest.raises(InputError, match="--decimal"):
        spooled(written(tmp_path / "a.csv", content))


@pytest.mark.parametrize("typed", ["31.10.24", "31/10/24"])
def test_a_date_order_says_that_what_looks_like_a_code_is_a_date(column, typed):
    assert column([typed], dates="dmy").rows[0]["x"] == "2024-10-31"


@pytest.mark.parametrize(
    ("name", "content", "options", "stored"),
    [
        ("a.csv", 'title,x\nhat,"1,2"\ncap,3\n', {}, "1,2"),
        ("a.tsv", "title\tx\nhat\t1,2\ncap\t101,102\n", {}, "1,2"),
        ("a.jsonl", '{"title": "hat", "x": "1,2"}', {}, "1,2"),
        ("a.csv", 'title,x\nhat,"1,2"\n', {"decimal": "comma"}, "1.2"),
        ("a.csv", 'title,x\nhat,"1,2"\n', {"mapped": {"x": {"type": "double"}}}, "1.2"),
        ("a.csv", "title;x\nhat;1,2\n", {}, "1.2"),
        ("a.tsv", "title\tx\nhat\t1,2\ncap\t3,05\n", {}, "1.2"),
        ("a.tsv", "title\tx\ty\nhat\t1,2\t9,99 €\n", {}, "1.2"),
    ],
)
def test_what_may_be_a_list_is_a_number_only_on_another_sign(tmp_path, name, content, options, stored):
    assert spooled(written(tmp_path / name, content), **options).rows[0]["x"] == stored


def test_a_stray_word_among_numbers_is_named(column, caplog):
    assert column(["about 5", "1", "2", "3", "4"]).types["x"] == "keyword"
    assert "a.csv:2: 'about 5' is no number" in caplog.text


@pytest.mark.parametrize(
    ("field", "typed", "stored"),
    [
        ({"type": "double"}, ["1.200,5", "ask", "13/01/2024"], ["1200.5", "ask", "13/01/2024"]),
        ({"type": "date"}, ["13/01/2024", "1,5"], ["2024-01-13", "1,5"]),
        ({"type": "date", "format": "dd/MM/yyyy"}, ["01/02/2024"], ["01/02/2024"]),
        ({"type": "long"}, ["555 123 456"], ["555123456"]),
        ({"type": "keyword"}, ["1,200"], ["1,200"]),
    ],
)
def test_a_mapped_field_says_what_its_values_are(column, field, typed, stored):
    assert [row["x"] for row in column(typed, mapped={"x": field}).rows] == stored


def test_ids_and_dicts_are_never_respelled(column):
    assert column(["1,200", "1.200"], id="x").ids == ["1,200", "1.200"]
    assert spooled([{"title": "a", "x": "1,200"}]).rows == [{"title": "a", "x": "1,200"}]


def test_each_file_has_its_own_convention_and_other_values_keep_their_digits(tmp_path):
    first = written(tmp_path / "a.csv", "title;x\na;1.200\nb;1,5\n")
    second = written(tmp_path / "b.jsonl", f'{{"title": "c", "x": "1,200.5", "y": {10**30}, "z": 1.234}}')
    assert spooled(first, second).rows == [
        {"title": "a", "x": "1200"},
        {"title": "b", "x": "1.5"},
        {"title": "c", "x": "1200.5", "y": 10**30, "z": 1.234},
    ]


@given(st.decimals(-(10**12), 10**12, places=2), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_comes_back(amount, marks):
    assert set(readings(f"{amount:,}".translate(str.maketrans(",.", marks))).plain.values()) == {str(amount)}


@given(
    st.dates(date(1500, 1, 1), date(2999, 12, 31)),
    st.sampled_from([("%d/%m/%Y", "dmy"), ("%m-%d-%Y", "mdy"), ("%d %b %Y", "mdy")]),
)
def test_any_date_comes_back(day, form):
    assert readings(day.strftime(form[0])).plain[form[1]] == day.isoformat()


def test_filters_find_the_same_rows_after_a_file_in_another_spelling_is_added(gistbit, name, quick, tmp_path):
    first = written(
        tmp_path / "a.csv", 'id,title,price,day\n1,red hat,"1,200.50",3/13/2024\n2,old hat,9,1/2/2024\n'
    )
    second = written(
        tmp_path / "b.csv", "ID;TITLE;PRICE;DAY\n3;new hat;1.500;04.03.2024\n4;my hat;8;03.02.2024\n"
    )
    for _ in range(2):
        assert gistbit("index", name, first, "--text", "2", "--teacher", "none").code == 0
    assert "--decimal comma" in gistbit("index", name, second).error
    assert gistbit("index", name, second, "--decimal", "comma", "--dates", "dmy").code == 0
    for condition in ("price>=1000", "day>=2024-03-01"):
        (result,) = gistbit("search", name, "hat", "--filter", condition, "--json").lines
        assert {hit["id"] for hit in result["hits"]} == {"1", "3"}
