from datetime import date
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gistbit.errors import InputError, RejectedRows
from gistbit.hashing.codes import to_base64
from gistbit.ingest.columns import choose_text
from gistbit.ingest.fields import FieldSurvey
from tests.samples import ids, stored, titles


def users_fields(index):
    return {
        id: {key: value for key, value in source.items() if key != "gistbit"}
        for id, source in stored(index).items()
    }


def test_fields_are_kept_as_they_are_beside_ours(create):
    row = {
        "id": "007",
        "text": "An Apple",
        "price": "19.90",
        "version": 2,
        "routing": "x",
        "big": 10**30,
        "none": None,
    }
    row |= {
        "deep": {"list": [{"a": 1}, {"a": "b"}]},
        "Order No.": 5,
        "Qty": 1,
        "Qty. sold": 2,
        "huge": "x" * 40_000,
    }
    index = create([row], text="text")
    assert users_fields(index) == {"007": row}
    assert index.search("apple")[0].source == row
    ours = stored(index)["007"]["gistbit"]
    assert ours["concepts"] == ["fruit", "food"]
    assert ours[f"code_{index.meta.encoder}"] == to_base64(index.model.encode(["An Apple"]).codes[0])


def test_python_values_become_their_json(create):
    row = {
        "_id": 1,
        "text": "half \ud83d",
        "day": date(2024, 2, 29),
        "price": Decimal("1.10"),
        "n": np.int64(3),
        "nan": np.nan,
    }
    assert users_fields(create([row])) == {
        "1": {"text": "half \ufffd", "day": "2024-02-29", "price": 1.1, "n": 3, "nan": None}
    }


KEYS = st.text("ab. é", min_size=1, max_size=3).filter(lambda key: all(map(str.strip, key.split("."))))
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=9)
)
VALUES = st.recursive(
    SCALARS | st.dates().map(str),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=3), min_size=1, max_size=5))
@example(rows=[{"a": {"b": 1}}, {"a": ""}])
def test_the_node_takes_every_row_that_a_mapping_was_made_from(client, name, rows):
    survey = FieldSurvey(["text"], {})
    for row in rows:
        survey.observe(row)
    properties = survey.properties() | {"text": {"type": "text"}}
    client.indices.create(index=name, body={"mappings": {"properties": properties}})
    try:
        reply = client.bulk(index=name, body=[line for row in rows for line in ({"index": {}}, row)])
    finally:
        client.indices.delete(index=name)
    assert not reply["errors"], reply


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, "2", "", "N/A", 2.5, "-1e-05"], "double"),
        ([1, 2**60], "long"),
        (["007", "8"], "keyword"),
        (["1", "two"], "keyword"),
        (["2024-02-29", "2024-03-01 10:00:00", "2024-03-01T10:00:00.5+02:00", ""], "date"),
        (["2023-02-29"], "keyword"),
        (["01/02/2024"], "keyword"),
        ([" 2024-02-29"], "keyword"),  # the node would not read it as a date
        ([True, None, False], "boolean"),
        (["short", "long " * 30], "text"),
    ],
)
def test_a_field_is_mapped_from_all_of_its_values(values, kind):
    survey = FieldSurvey(["text"], {})
    for value in values:
        survey.observe({"field": value})
    assert survey.properties()["field"]["type"] == kind


def test_every_date_that_is_mapped_as_one_filters(create):
    times = [
        "T10:00",
        " 10:00",
        " 10:00:01",
        "T10:00:01Z",
        " 10:00:01.5",
        " 10:00:01.1234",
        " 10:00:01.123456+02:00",
        "",
    ]
    index = create([{"text": "a", "when": f"2024-03-01{time}"} for time in times], text="text")
    assert len(index.search("a", filters=["when>=2024-03-01", "when<=2024-03-01"])) == len(times)


def test_a_given_mapping_wins(create):
    index = create(
        [{"text": "apple", "zip": "12345"}],
        mapping={"mappings": {"properties": {"zip": {"type": "keyword"}}}},
    )
    assert index.search("apple", facets=["zip"]).facets == {"zip": {"12345": 1}}


def test_several_text_fields_make_one_code_and_each_is_searched(create):
    rows = [
        {"id": 1, "a": "apple", "b": {"c": ["pear", "plum"]}},
        {"id": 2, "a": "mouse"},
        {"id": 3, "b.c": 2013},
        {"id": 4},
    ]
    index = create(rows, text=["a", "b.c"])
    assert [ids(index.search(word, mode="bm25")) for word in ("apple", "plum", "2013")] == [
        ["1"],
        ["1"],
        ["3"],
    ]
    assert index.search("apple pear plum", mode="hash")[0].distance == 0
    assert stored(index)["4"] == {"id": 4}


def test_the_same_rows_twice_double_nothing_and_equal_rows_stay_apart(create):
    rows = [{"text": "same"}, {"text": "other"}, {"text": "same"}]
    index = create(iter(rows), iter(rows))
    first = stored(index)
    assert len(first) == 3
    loaded = index.add([*rows, {"text": "fresh"}])
    assert (loaded.created, loaded.replaced) == (1, 3)
    assert first.items() <= stored(index).items()


def test_of_rows_with_one_stated_id_the_last_is_kept_with_a_notice(create, caplog):
    index = create(({"sku": number % 3, "text": f"take {number}"} for number in range(5_000)), id="sku")
    assert {id: row["text"] for id, row in stored(index).items()} == {
        "0": "take 4998",
        "1": "take 4999",
        "2": "take 4997",
    }
    assert "4,997 rows repeat" in caplog.text


def test_a_column_that_is_only_called_id_never_costs_a_row(create):
    assert create([{"id": 1, "text": "apple"}], [{"id": 1, "text": "pear"}]).status().documents == 2
    index = create([{"id": 1, "text": "apple"}], replace=True)
    assert index.add([{"id": 1, "text": "apple"}]).replaced == 1
    with pytest.raises(InputError, match=r"'1' belongs to a different document.*--id id"):
        index.add([{"id": 2, "text": "plum"}, {"id": 1, "text": "pear"}])
    assert users_fields(index) == {"1": {"id": 1, "text": "apple"}}
    index.add([{"id": 1, "text": "pear"}], id="id")
    assert index.search("pear", mode="hash")[0].distance == 0


def test_added_rows_bring_new_fields_and_lose_no_odd_value(create, caplog):
    index = create([{"id": 1, "text": "apple", "price": 19}])
    index.add(
        [
            {"id": 2, "text": "apple", "price": 19.5, "colour": "Dark Red"},
            {"id": 3, "text": "apple", "price": "ask"},
        ]
    )
    assert (
        ids(index.search("apple", filters=["price>19"]))
        == ids(index.search("apple", filters=["colour=Dark Red"]))
        == ["2"]
    )
    assert index.status().documents == 3
    assert "'price' do not fit" in caplog.text


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ([], {}, "has no rows"),
        (["a text"], {}, "row 1: it is a str, not a dict"),
        ([{"title": "a"}], {"text": "titel"}, "no row has a column 'titel'. The columns are 'title'"),
        ([{"text": "a"}], {"id": "sku"}, "no row has a column 'sku'"),
        ([{"text": "a"}], {"label": "class"}, "no row has a column 'class'"),
        ([{"text": " "}], {"text": "text"}, "No row has any text"),
        ([{"text": "b", "sku": ""}], {"id": "sku"}, "row 1: the id in 'sku'"),
        ([{"text": "a", "_id": "x" * 513}], {}, "1 to 512 bytes"),
        ([{"text": "a", "gistbit": 1}], {}, "'gistbit' is reserved"),
        ([{"text": "a", "a..b": 1}], {}, "no field named 'a..b'"),
        ([{"text": {"en": "a"}}], {"text": "text"}, "as in text.en"),
        ([{"text": "a", "x": object()}], {}, "cannot be stored as JSON"),
        ([{"text": "a"} | {f"f{n}": n for n in range(999)}], {}, "over 900 fields"),
        ([{"text": "a"}], {"bits": 100}, "in steps of 32"),
    ],
)
def test_bad_documents_are_refused_and_nothing_is_stored(create, client, name, rows, options, message):
    with pytest.raises(InputError, match=message):
        create(rows, **options)
    assert not client.indices.get(index=f"*{name}*")


def test_the_one_plain_text_column_is_chosen_and_two_are_listed():
    assert choose_text(titles(), "file") == "title"
    with pytest.raises(InputError, match=r"--text\. The columns are 'id', 'title', 'topic', 'copy'"):
        choose_text([row | {"copy": row["title"]} for row in titles()], "file")


def test_a_rejected_document_is_reported_and_the_others_are_added(create):
    index = create([{"id": 1, "text": "apple", "size": {"cm": 3}}])
    with pytest.raises(RejectedRows, match=r"1 row was rejected.*row 1: OpenSearch refused it.*size"):
        index.add([{"id": 2, "text": "pear", "size": "big"}, {"id": 3, "text": "plum"}])
    assert set(stored(index)) == {"1", "3"}


def test_a_given_mapping_may_have_points_and_nested_objects_with_more_fields(create):
    mapping = {"place": {"type": "geo_point"}, "sizes": {"type": "nested"}}
    row = {"id": 1, "text": "apple", "place": {"lat": 1, "lon": 2}, "sizes": [{"cm": 5}]}
    index = create([row], text="text", mapping=mapping)
    index.add([row | {"id": 2, "sizes": [{"cm": 7, "name": "wide"}]}])
    near = {"geo_distance": {"distance": "1km", "place": row["place"]}}
    assert ids(index.search("apple", filters=[near, "sizes.cm<6"])) == ["1"]
    assert ids(index.search("apple", filters=[near, "sizes.name=wide"])) == ["2"]
