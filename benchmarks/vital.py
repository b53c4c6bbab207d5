"""Wikipedia's vital articles as a dump: their leads are the articles, and their headings the categories."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from gistbit.analysis import Wikipedia

_NOT_XML = re.compile(r"[\x00-\x1f\ufffe\uffff](?<![\t\n])")


@contextmanager
def loaded(folder: Path | None, scratch: Path) -> Iterator[Wikipedia | None]:
    if not folder:
        yield None
        return
    write_dump(folder, dump := scratch / "vital.xml")
    wikipedia = Wikipedia.load(dump, "benchmark-wikipedia", replace=True)
    try:
        yield wikipedia
    finally:
        wikipedia.index.delete()


def write_dump(folder: Path, dump: Path) -> None:
    """`folder` has level4_summaries.json and level4_tree.json."""
    leads = json.loads((folder / "level4_summaries.json").read_bytes())
    above: defaultdict[tuple[int, str], set[str]] = defaultdict(set)
    taken: set[str] = set()

    def walk(node: dict[str, Any], heading: str | None) -> None:
        if is_heading := node.get("type") == "heading":
            # Many are called `Basics`, and would join their subjects.
            name = f"{node['name']} {len(taken)}" if node["name"] in taken else node["name"]
            taken.add(name)
        above[(14, f"Category:{name}") if is_heading else (0, node["name"])].update(filter(None, [heading]))
        for child in node.get("children", ()):
            walk(child, name if is_heading else heading)

    for root in json.loads((folder / "level4_tree.json").read_bytes()):
        walk(root, None)
    texts = {title: (leads.get(title) or {}).get("extract", "") for _, title in above}
    write_pages(((*page, texts[page[1]], sorted(parents)) for page, parents in above.items()), dump)


def write_pages(pages: Iterable[tuple[int, str, str, list[str]]], dump: Path) -> None:
    """Each has a namespace, a title, a text and categories."""
    with dump.open("w", encoding="utf-8") as file:
        file.write("<mediawiki>\n")
        for namespace, title, text, categories in pages:
            markup = _NOT_XML.sub("", text) + "".join(f"\n[[Category:{one}]]" for one in categories)
            file.write(f"<page><title>{escape(title)}</title><ns>{namespace}</ns>")
            file.write(f"<revision><text>{escape(markup)}</text></revision></page>\n")
        file.write("</mediawiki>\n")
