"""The labelled documents of an index."""

from collections import Counter
from dataclasses import replace

from gistbit import progress
from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.ingest import fitting
from gistbit.ingest.columns import listing
from gistbit.progress import notices
from gistbit.store import catalog, schema
from gistbit.store.entry import Entry, has_any
from gistbit.store.failures import explained
from gistbit.store.patience import patient
from gistbit.store.schema import Json

MAX_EXAMPLES = 60_000
MAX_CLASSES = 1_000


def examples_of(index: Index, field: str) -> tuple[list[str], list[str]]:
    """Texts and their labels, in random order."""
    with explained(index.client), progress.step("Reading the examples"):
        entry = catalog.require(client := patient(index.client), index.name)
        field = _checked(field, entry)
        asked = replace(entry, meta=replace(entry.meta, label=field))
        sample = fitting.drawn(client, asked, MAX_EXAMPLES, 0, _labelled(field, entry))
    rows = [(text, label) for text, label in zip(sample.texts, sample.labels, strict=True) if label]
    _check_classes(Counter(label for _, label in rows), field, index.name)
    if sample.corpus_size > len(sample.texts):
        notices.info(
            "Learning from %s of the %s labelled documents.", f"{len(rows):,}", f"{sample.corpus_size:,}"
        )
    if unclear := len(sample.texts) - len(rows):
        notices.info("Leaving out %s documents that have no single value in %r.", f"{unclear:,}", field)
    return [text for text, _ in rows], [label for _, label in rows]


def _checked(field: str, entry: Entry) -> str:
    """A keyword's values are those of the field that it belongs to."""
    if field not in entry.fields or schema.is_ours(field):
        own = [path for path in entry.fields if not schema.is_ours(path)]
        raise InputError(f"{entry.name!r} has no field {field!r}. Its fields are {listing(own)}.")
    parent, _, name = field.rpartition(".")
    return parent if name in entry.fields.get(parent, {}).get("fields", {}) else field


def _labelled(field: str, entry: Entry) -> list[Json]:
    """A table leaves "" in a row with no label."""
    paths = [field, *(f"{field}.{name}" for name in entry.fields[field].get("fields", {}))]
    blank = [{"term": {path: ""}} for path in paths if entry.fields[path].get("type") == "keyword"]
    return [has_any([field], entry.fields), {"bool": {"must_not": blank}}]


def _check_classes(sizes: Counter[str], field: str, name: str) -> None:
    if len(sizes) < 2:
        found = f"only {next(iter(sizes))!r}" if sizes else "no label"
        raise InputError(f"{name!r} has {found} in {field!r}. It takes two classes to learn from.")
    if len(sizes) > MAX_CLASSES:
        raise InputError(
            f"{field!r} has {len(sizes):,} different values. The limit is {MAX_CLASSES:,} classes."
        )
    if list(sizes.values()).count(1) > sizes.total() / 2:
        raise InputError(
            f"Most values of {field!r} occur once, such as {next(reversed(sizes))[:60]!r}. "
            "Name a field of classes, with a few examples of each."
        )
