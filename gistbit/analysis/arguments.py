"""What the analyses are called with: texts, an index and its fields."""

import re
from collections.abc import Iterable, Mapping

from gistbit.errors import InputError
from gistbit.files.columnar import is_frame
from gistbit.index import Index
from gistbit.ingest.columns import listing
from gistbit.ingest.records import is_missing
from gistbit.store import schema
from gistbit.store.entry import Entry
from gistbit.text.segment import MAX_CHARACTERS

_WORD = re.compile(r"[^\W_]")


def checked(texts: Iterable[str]) -> list[str]:
    """As much of each as is read. A missing value, or a text with no word, becomes ""."""
    if isinstance(texts, str | Mapping) or is_frame(texts):
        raise InputError(
            f"Texts are a list or a column, as in ['apple and pear'], not a {type(texts).__name__}."
        )
    found = []
    for number, text in enumerate(texts, 1):
        if not (isinstance(text, str) or is_missing(text)):
            raise InputError(f"Text {number} is a {type(text).__name__}, not a string.")
        found.append(text.strip()[:MAX_CHARACTERS] if isinstance(text, str) and _WORD.search(text) else "")
    return found


def opened(index: Index | str) -> Index:
    return index if isinstance(index, Index) else Index(index)


def known_field(field: str, entry: Entry) -> str:
    """A keyword's values are those of the field that it belongs to."""
    if field not in entry.fields or schema.is_ours(field):
        own = [path for path in entry.fields if not schema.is_ours(path)]
        raise InputError(f"{entry.name!r} has no field {field!r}. Its fields are {listing(own)}.")
    parent, _, name = field.rpartition(".")
    return parent if name in entry.fields.get(parent, {}).get("fields", {}) else field
