"""A page's categories, and its opening as plain text."""

import html
import re

import mwparserfromhell

OPENING = 4_000  # characters of markup, after which the next heading ends it
MAX_OPENING = 30_000
MAX_NAME = 255  # bytes, in MediaWiki
# A dump names each namespace once, and Chinese pages use these other names as much.
_CATEGORY_NAMES = "Category", "分类", "分類"
_FILE_NAMES = "File", "Image"
_INERT = re.compile(r"<!--.*?(?:-->|\Z)|<(nowiki|pre|includeonly)>.*?(?:</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_REFERENCE = re.compile(r"<ref\b[^<>]*/>|<ref\b[^<>]*>[^<]*+(?:<(?!/?ref\b)[^<]*+)*+</ref>", re.IGNORECASE)
_HIDDEN = re.compile(r"__HIDDENCAT__|\{\{\s*(hidden ?cat(egory)?|categoria nascosta)\s*[|}]", re.IGNORECASE)


def page_name(name: str) -> str:
    name = " ".join(re.sub("[_\u200e\u200f]", " ", html.unescape(name)).split())
    return name[:1].upper() + name[1:]


def _either(*names: str) -> str:
    return "|".join(re.escape(name).replace(r"\ ", "[ _]") for name in names if name)


class Wikitext:
    """For a wiki with these names for its namespaces."""

    def __init__(self, category: str, file: str) -> None:
        categories = _either(category, *_CATEGORY_NAMES)
        self._category = re.compile(rf"\[\[ *(?:{categories}) *:([^\[\]{{}}|#\n]+)[|#\]]", re.IGNORECASE)
        self._unshown = re.compile(rf"\s*(?:{categories}|{_either(file, *_FILE_NAMES)}) *:", re.IGNORECASE)

    def categories(self, text: str) -> list[str]:
        """Those that the page names itself. Templates, which add those for upkeep, are not expanded."""
        names = map(page_name, self._category.findall(_INERT.sub("", text)))
        return list(dict.fromkeys(name for name in names if 0 < len(name.encode()) <= MAX_NAME))

    def is_hidden(self, text: str) -> bool:
        return bool(_HIDDEN.search(text))

    def opening(self, text: str) -> str:
        """References go first: they are most of the markup, and the parser is slow."""
        text = _REFERENCE.sub("", _INERT.sub("", text[: 4 * MAX_OPENING]))
        end = text.find("\n==", OPENING, MAX_OPENING)
        parsed = mwparserfromhell.parse(text[: end if end > 0 else MAX_OPENING], skip_style_tags=True)
        parsed.nodes = list(filter(self._is_shown, parsed.nodes))
        return " ".join(re.sub(r"'{2,}|__[A-Z]+__", "", parsed.strip_code()).split())

    def _is_shown(self, node: object) -> bool:
        is_aside = isinstance(node, mwparserfromhell.nodes.Wikilink) and self._unshown.match(str(node.title))
        return not is_aside
