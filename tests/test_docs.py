"""The manual's links and examples. The guides, gateway.md and backup.md have tests of their own."""

import csv
import re
import shlex
from pathlib import Path

import pytest
import typer
from opensearchpy import helpers

from benchmarks.vital import write_pages
from gistbit import Index
from gistbit.cli import app
from tests.live import remove_all
from tests.samples import TITLES, titles

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
INDEXES = "news", "tickets", "shop", "faq"
# These run until they are stopped, need another server, or are for the whole test run's node.
ONLY_PARSED = re.compile(r"gistbit (serve|local|demo)|--follow|--import|--install|NAME|FILE")


def commands(group, name="gistbit"):
    yield name, group
    for word, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{name} {word}")


COMMANDS = dict(commands(typer.main.get_command(app)))


def prose(page):
    return re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def shell_lines(page):
    blocks = re.findall(r"(?s)```(?:sh|console)\n(.*?)```", page.read_text(encoding="utf-8"))
    return re.findall(r"(?m)^(?:\$ )?(gistbit [^&\n]*)", "".join(blocks).replace("\\\n", ""))


EXAMPLES = {page.name: shell_lines(page) for page in PAGES if page.parent.name != "guides"} | {
    "help": [
        line
        for name, command in sorted(COMMANDS.items(), key=lambda pair: pair[0] == "gistbit delete")
        for line in re.findall(r"Example: (gistbit .*)", command.help)
    ]
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        assert (target := page.parent / path if path else page).exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    linked = {ROOT / link for link in re.findall(r"\]\(([^)#]+)", prose(ROOT / "README.md"))}
    assert set(PAGES) - linked == {ROOT / "README.md"}


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_is_documented(name):
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    options = [option for one in COMMANDS[name].params for option in one.opts if option[0] == "-"]
    assert "Example: " in COMMANDS[name].help
    assert [missing for missing in (name, *options) if missing not in manual] == []


@pytest.mark.parametrize(
    ("page", "first_words"),
    [
        ("python.md", {"2", "3"}),
        ("knowledge.md", {"0.7", "{'keyboard':"}),
        ("labels.md", {"delivery", "sport"}),
        ("groups.md", {"sizes", "copies", "senses"}),
    ],
)
def test_a_pages_python_runs(page, first_words, url, quick, monkeypatch, capsys):
    monkeypatch.setenv("GISTBIT_URL", url)
    exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"))[1], {})
    assert {line.split()[0] for line in capsys.readouterr().out.splitlines()} == first_words


def rows(column):
    """Every word that an example asks about is there."""
    more = ["Workers strike over pay", "A strike on goal", "Apple pie", "Apple unveils a phone"]
    found = [*titles(), *({"id": f"90{n}", "title": title, "topic": "pets"} for n, title in enumerate(more))]
    return [
        {"id": one["id"], column: one["title"], "queue": one["topic"], "year": 2024, "posted": "2024-05-01"}
        for one in found
    ]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tables = {
        "solved": "subject",
        "new": "subject",
        "posts": "text",
        "headlines": "title",
        "products": "title",
    }
    for table, column in tables.items():
        with Path(f"{table}.csv").open("w", encoding="utf-8", newline="") as file:
            own = rows(column)[:: 10 if table in ("new", "posts") else 1]
            csv.writer(file).writerows([own[0], *(row.values() for row in own)])
    Path("taxonomy.csv").write_text("term,relation,target\nzorblax 200,isa,drill\n")
    Path("synonyms.txt").write_text("tv, telly\n")
    Path("queries.jsonl").write_text('{"id": "q1", "text": "goldfish"}\n{"id": "q2", "text": "puppy"}\n')
    Path("qrels.tsv").write_text("q1\t1\t1\nq2\t2\t1\n")
    pages = [(0, one["title"], one["title"], [one["topic"]]) for one in titles()]
    pages += [(14, f"Category:{topic}", "", ["Sports"]) for topic in {one["topic"] for one in titles()}]
    write_pages(pages, Path("itwiki-latest-pages-articles.xml.bz2"))


@pytest.mark.parametrize("page", [page for page, lines in EXAMPLES.items() if lines])
def test_a_pages_commands_run(page, gistbit, client, name, quick, files):
    """In order, with only the indexes' names changed. An index that the page does not make is made for it."""
    own = {usual: f"{name}-{usual}" for usual in INDEXES} | {"tickets-*": f"{name}-daily-*"}

    def prepare(command, index):
        column = "title" if "news" in index else "subject"
        if command == "index" or client.indices.get(index=index, ignore_unavailable=True):
            return
        if command == "attach":
            helpers.bulk(client, rows(column), index=index.replace("*", "1"), refresh=True)
        else:
            Index.create(index, rows(column), text=column, client=client, teacher=None)

    try:
        for line in EXAMPLES[page]:
            words = [own.get(word, word) for word in shlex.split(line, comments=True)[1:]]
            words = [TITLES if word.endswith(TITLES.name) else word for word in words]
            if ONLY_PARSED.search(line):
                words.append("--help")
            else:
                for index in set(words) & set(own.values()):
                    prepare(words[0], index)
                words += ["--teacher", "none"] * (
                    words[0] in ("index", "attach") and "--teacher" not in words
                )
                words += ["--name", f"{name}-wikipedia"] * (words[0] == "wikipedia")
                words += ["--wikipedia", f"{name}-wikipedia"] * bool({"w2c", "--fresh"} & set(words))
            assert (outcome := gistbit(*words)).code == 0, f"{line}\n{outcome.err}"
    finally:
        for index in (*own.values(), f"{name}-wikipedia"):
            remove_all(client, index)
