"""Stream the pages of a MediaWiki dump as documents: one for each article, and one for each category."""

import bz2
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

from gistbit.analysis.wikipedia.wikitext import Wikitext, page_name
from gistbit.errors import InputError
from gistbit.files import source
from gistbit.files.rows import MAX_ROW
from gistbit.store.schema import Json

ARTICLES, FILES, CATEGORIES = "0", "6", "14"  # the numbers of namespaces, in every language
_BZ2_MAGIC = b"BZh"
_READ = {"namespace", "title", "ns", "redirect", "text"}


class _Pages:
    """Handlers for expat. ElementTree would hold a field of any size."""

    def __init__(self) -> None:
        self.namespaces: dict[str, str] = {}
        self.done: list[dict[str, str]] = []
        self._page: dict[str, str] = {}
        self._parts: list[str] | None = None
        self._key, self._is_dump = "", False
        self.unfinished = 0  # bytes since the last page ended

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if not self._is_dump and tag != "mediawiki":
            raise InputError(f"it starts with <{tag[:40]}>, and a pages-articles dump with <mediawiki>.")
        self._is_dump, self._key, self._parts = True, attributes.get("key", ""), [] if tag in _READ else None

    def text(self, part: str) -> None:
        if self._parts is not None:
            self._parts.append(part)

    def end(self, tag: str) -> None:
        if tag == "page":
            self.done.append(self._page)
            self._page, self.unfinished = {}, 0
        elif tag == "namespace":
            self.namespaces[self._key] = "".join(self._parts or ())
        elif self._parts is not None:
            self._page[tag] = "".join(self._parts)  # of several revisions, the last stands
        self._parts = None


def _refuse_doctype(*_: Any) -> None:
    raise InputError("it has a DOCTYPE, which no dump has.")


def _pages(file: IO[bytes], namespaces: dict[str, str]) -> Iterator[dict[str, str]]:
    pages, parser = _Pages(), expat.ParserCreate()
    pages.namespaces, parser.buffer_text, parser.StartDoctypeDeclHandler = namespaces, True, _refuse_doctype
    parser.StartElementHandler, parser.EndElementHandler = pages.start, pages.end
    parser.CharacterDataHandler = pages.text
    while True:
        block = file.read(source.BLOCK)
        try:
            parser.Parse(block, not block)
        except expat.ExpatError as error:
            raise InputError(
                f"it is not a whole XML dump ({expat.ErrorString(error.code)}, line {error.lineno})."
            ) from error
        yield from pages.done
        pages.done.clear()
        pages.unfinished += len(block)
        if pages.unfinished > MAX_ROW:
            raise InputError(f"a page is larger than {MAX_ROW:,} bytes. Use a dump of pages-articles.")
        if not block:
            return


def documents(path: str | Path) -> Iterator[Json]:
    """Redirects are left out. A category that is only named gets a document too."""
    named: set[str] = set()
    described: set[str] = set()
    with source.opened_bytes(path) as binary:
        is_packed = binary.read(len(_BZ2_MAGIC)) == _BZ2_MAGIC
        binary.seek(0)
        namespaces: dict[str, str] = {}
        reader, articles = None, 0
        for page in _pages(bz2.BZ2File(binary) if is_packed else binary, namespaces):
            reader = reader or Wikitext(namespaces.get(CATEGORIES, ""), namespaces.get(FILES, ""))
            title, text, kind = page.get("title", "").strip(), page.get("text", ""), page.get("ns")
            if "redirect" in page or not title or kind not in (ARTICLES, CATEGORIES):
                continue
            named.update(categories := reader.categories(text))
            if kind == ARTICLES:
                articles += 1
                yield {"_id": title, "title": title, "text": reader.opening(text), "categories": categories}
            else:
                described.add(name := page_name(title.partition(":")[2]))
                yield _category(name, categories, reader.is_hidden(text))
        if not articles:
            raise InputError("it has no articles.")
    yield from (_category(name, [], False) for name in sorted(named - described))


def _category(name: str, parents: list[str], is_hidden: bool) -> Json:
    return {"_id": f"Category:{name}", "category": name, "categories": parents, "hidden": is_hidden}
