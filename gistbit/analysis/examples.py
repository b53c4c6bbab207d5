"""The labelled documents of an index."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from gistbit import progress
from gistbit.analysis.arguments import known_field
from gistbit.analysis.scores import GAPS, label_name
from gistbit.errors import InputError
from gistbit.index import Index
from gistbit.ingest import fitting
from gistbit.ingest.columns import listing
from gistbit.progress import notices
from gistbit.store import catalog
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
        field = known_field(field, entry)
        asked = replace(entry, meta=replace(entry.meta, label=field))
        sample = fitting.drawn(client, asked, MAX_EXAMPLES, 0, _labelled(field, entry))
    if not any(sample.labels):
        raise InputError(f"No document of {index.name!r} has a text, and one value in {field!r}.")
    if sample.corpus_size > (count := len(sample.texts)):
        notices.info(
            "Learning from %s of the %s labelled documents.", f"{count:,}", f"{sample.corpus_size:,}"
        )
    return sample.texts, sample.labels


def usable(texts: Sequence[str], labels: Sequence[object]) -> tuple[list[str], list[str]]:
    """The examples that have both a text and a label."""
    if len(texts) != len(labels):
        raise InputError(f"There are {len(texts):,} texts and {len(labels):,} labels.")
    rows = [
        (text, label) for text, label in zip(texts, map(label_name, labels), strict=True) if text and label
    ]
    if unclear := len(texts) - len(rows):
        notices.info("Leaving out %s examples that have no words or no single label.", f"{unclear:,}")
    sizes = Counter(label for _, label in rows)
    usual = {label.casefold(): label for label, _ in reversed(sizes.most_common())}
    if others := sorted(sizes.keys() - usual.values()):
        notices.info(
            "Taking %r for %r: labels that differ only in case are one.",
            others[0],
            usual[others[0].casefold()],
        )
    names = [usual[label.casefold()] for _, label in rows]
    _check_classes(Counter(names))
    return [text for text, _ in rows], names


def _labelled(field: str, entry: Entry) -> list[Json]:
    """A table leaves "" in a row with no label."""
    paths = [field, *(f"{field}.{name}" for name in entry.fields[field].get("fields", {}))]
    blank = [{"terms": {path: GAPS}} for path in paths if entry.fields[path].get("type") == "keyword"]
    return [has_any([field], entry.fields), {"bool": {"must_not": blank}}]


def _check_classes(sizes: Counter[str]) -> None:
    if len(sizes) < 2:
        raise InputError(
            f"It takes two classes to learn from, and the examples have {listing(list(sizes)) or 'none'}."
        )
    if len(sizes) > MAX_CLASSES:
        raise InputError(f"The examples have {len(sizes):,} different labels. The limit is {MAX_CLASSES:,}.")
    if list(sizes.values()).count(1) > sizes.total() / 2:
        raise InputError(
            f"Most labels occur once, such as {sizes.most_common()[-1][0][:60]!r}. A class needs a few."
        )
