"""The blocks of docs/guides, in order, on made-up files. Only index names, URLs and teachers change."""

import csv
import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from itertools import product
from pathlib import Path

import pytest

from gistbit import Index
from tests.gateway import conftest
from tests.gateway.running import HTTP, serving
from tests.live import fill, hits, theirs, wrong_codes
from tests.samples import ids, titles

GUIDES = Path(__file__).parents[1] / "docs" / "guides"
BLOCK = re.compile(r"(?:`(\S+\.json)`[^\n]*\n\n)?```(\w+)\n(.*?)```", re.DOTALL)

javascript = conftest.javascript


@pytest.fixture
def follow(gistbit, url, name, quick, request, tmp_path, monkeypatch):
    """Follows a guide in an empty folder, and returns what each command or program printed."""
    monkeypatch.chdir(tmp_path)
    stack, urls = ExitStack(), {"http://localhost:9200": url}

    def command(line):
        match shlex.split(line):
            case ["export", assignment]:
                monkeypatch.setenv(*assignment.split("=", 1))
            case ["gistbit", "serve"]:
                urls["http://localhost:9280"] = stack.enter_context(serving(url)).url
                yield urls["http://localhost:9280"]
            case ["gistbit", verb, *arguments]:
                outcome = gistbit(verb, *arguments, *["--teacher", "none"] * (verb in ("index", "attach")))
                assert outcome.code == 0, f"{line}: {outcome.err}"
                yield outcome.out
            case _:
                pytest.fail(f"No way to run: {line}")

    def steps(guide, index):
        for file, language, source in BLOCK.findall((GUIDES / guide).read_text(encoding="utf-8")):
            source = re.sub(rf'(?<=[ "]){index}(?=[ "\n])', name, source)
            for written, real in urls.items():
                source = source.replace(written, real)
            if language == "sh":
                for line in source.splitlines():
                    yield from command(line)
            elif language == "python":
                yield subprocess.check_output([sys.executable, "-c", source], text=True)
            elif language == "js":
                yield request.getfixturevalue("javascript")(source)
            else:
                Path(file).write_text(source, encoding="utf-8")

    with stack:
        yield lambda guide, index: list(steps(guide, index))


def write(file, rows):
    with Path(file).open("w", newline="", encoding="utf-8") as stream:
        writer = csv.DictWriter(stream, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def read(file):
    return list(csv.DictReader(Path(file).read_text(encoding="utf-8-sig").splitlines()))


def test_products(follow):
    kinds = list(
        product(
            ["cordless", "compact", "heavy", "electric"], ["drill", "saw", "sander", "mower", "lamp", "fan"]
        )
    )
    rows = {
        f"p{number}": {
            "sku": f"p{number}",
            "name": f"{brand} {quality} {tool}",
            "brand": brand,
            "price": f"{number % 6 * 30 + 19}.99",
            "in_stock": "true" if number % 6 != 1 else "false",
        }
        for number, ((quality, tool), brand) in enumerate(
            product(kinds, ["Borvik", "Caldan", "Dremna", "Fenlo", "Gorta", "Hulme"])
        )
    }
    write("products.csv", list(rows.values()))
    queries = [{"id": f"q{number}", "text": " ".join(kind)} for number, kind in enumerate(kinds)]
    Path("queries.jsonl").write_text("".join(json.dumps(query) + "\n" for query in queries))
    Path("qrels.tsv").write_text("".join(f"q{number // 6}\t{sku}\t1\n" for number, sku in enumerate(rows)))

    _, explained, filtered, compared, own = follow("products.md", "shop")

    def skus(output):
        return re.findall(r"^p\d+", output, re.MULTILINE)

    assert set(skus(explained)[:6]) == {"p0", "p1", "p2", "p3", "p4", "p5"}
    assert "shared words: cordless, drill" in explained
    assert set(skus(filtered)[:2]) == {"p0", "p2"}
    assert {rows[sku]["brand"] for sku in skus(filtered)} == {"Borvik", "Dremna"}
    assert re.search(r"brand.*Borvik", filtered, re.DOTALL)
    for row in ("baseline", "hybrid", "hybrid+baseline", "tuned"):
        assert row in compared.split()
        assert row in Path("shop.html").read_text(encoding="utf-8")
    assert set(skus(own)[:5]) == {"p0", "p2", "p3", "p4", "p5"}
    assert {rows[sku]["in_stock"] for sku in skus(own)} == {"true"}


def test_tickets(follow, client, name):
    subjects = {
        "billing": ["charged twice", "wrong invoice", "refund missing", "payment declined"],
        "delivery": ["parcel lost", "courier late", "box damaged", "tracking stuck"],
        "account": ["password forgotten", "login blocked", "email changed", "profile deleted"],
    }

    def tickets(prefix, endings):
        pairs = [(queue, subject) for queue in subjects for subject in subjects[queue]]
        return [
            {"ticket_id": f"{prefix}{number}", "subject": f"{subject} {ending}", "queue": queue}
            for number, ((queue, subject), ending) in enumerate(product(pairs, endings))
        ]

    solved = tickets("s", ["on Monday", "last night", "at work", "this spring", "in Leeds", "by mistake"])
    write("solved.csv", [*solved, solved[0] | {"ticket_id": "again"}])
    write("checked.csv", tickets("c", ["yesterday"]))
    new = tickets("n", ["today"])
    write("new.csv", [{"ticket_id": row["ticket_id"], "subject": row["subject"]} for row in new])

    _, _, checked, _, faceted, _ = follow("tickets.md", "tickets")

    routed = read("routed.csv")
    assert [row["predicted_label"] for row in routed] == [row["queue"] for row in new]
    assert all(0 < float(row["confidence"]) <= 1 for row in routed)
    assert re.search(r"accuracy\D+(1\.0|100)", checked, re.IGNORECASE)
    stored = theirs(client, name)
    assert {source["topic"] for source in stored.values()} == set(range(1, 21))
    assert stored["s0"]["topic_name"] in faceted
    assert "charged twice" in Path("tickets.html").read_text(encoding="utf-8")
    copies = [
        {row["ticket_id"], row["duplicate_of"]} for row in read("duplicates.csv") if row["duplicate_of"]
    ]
    assert copies == [{"s0", "again"}]
    assert len(stored) == len(solved) + 1


def test_existing_index(follow, client, name):
    documents = {row["id"]: {"title": row["title"]} for row in titles()}
    fill(client, name, [{"_id": id, **source} for id, source in documents.items()])

    plan, _, _, status, _, found, gateway, from_javascript = follow("existing-index.md", "news")

    index = Index(name, client)
    assert f"{len(documents)} documents" in plan
    header, _, row = (line.split() for line in status.splitlines()[:3])
    assert row[header.index("pending")] == "1"
    assert re.findall(r"^(\w+) +\d\.\d{3} ", found, re.MULTILINE) == ids(index.similar("fares", k=3))
    page = HTTP.request("GET", f"{gateway}/_gistbit/")
    assert (page.status, page.headers["Content-Type"].split(";")[0]) == (200, "text/html")
    best = index.search("cheap flights", k=3)
    assert from_javascript.splitlines() == [f"{hit.id} {hit.source['title']}" for hit in best]
    assert len(best) == 3
    assert wrong_codes(index) == []

    index.delete()
    assert {id: hit["_source"] for id, hit in hits(client, name).items()} == documents | {
        "fares": {"title": "Budget airlines cut their fares"},
        "rail": {"title": "Rail tickets get cheaper"},
    }


def test_every_guide_is_followed():
    assert {page.stem for page in GUIDES.iterdir()} == {"products", "tickets", "existing-index"}
