"""How well some labels agree with the true ones."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from gistbit.errors import InputError
from gistbit.ingest.records import scalar

GAPS = "", "-", "?", "N/A", "n/a", "#N/A", "nan", "NaN", "null", "NULL"  # but `None` and `NA` may be classes


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    f1: float
    rows: int  # that truly have the label


@dataclass(frozen=True)
class Score:
    accuracy: float
    f1: float  # the mean of the classes'
    rows: int
    classes: dict[str, ClassScore]  # those that are true or were given, the largest first


def label_name(value: object) -> str:
    """Of a string or a number. It is "" for a missing value, and for what people type in place of one."""
    if isinstance(value, tuple | list | dict):
        raise InputError(f"A label is a string or a number, not a {type(value).__name__}.")
    name = value.strip() if isinstance(value, str) else scalar({"label": value}, "label")
    return "" if name in GAPS else name


def score(given: Iterable[object], true: Iterable[object]) -> Score:
    """Rows with no true label are left out. One that matches a given label but for its case is that label."""
    names, truth = list(map(label_name, given)), list(map(label_name, true))
    if len(names) != len(truth):
        raise InputError(f"There are {len(names):,} labels and {len(truth):,} true ones.")
    pairs = [pair for pair in zip(names, truth, strict=True) if pair[1]]
    if not pairs:
        raise InputError("No row has a true label.")
    offered = Counter(ours for ours, _ in pairs)
    spellings = {label.casefold(): label for label in offered} | {label: label for label in offered}
    pairs = [
        (ours, spellings.get(theirs) or spellings.get(theirs.casefold(), theirs)) for ours, theirs in pairs
    ]
    wanted = Counter(theirs for _, theirs in pairs)
    right = Counter(ours for ours, theirs in pairs if ours == theirs)
    classes = {
        label: ClassScore(
            right[label] / max(offered[label], 1),
            right[label] / max(wanted[label], 1),
            2 * right[label] / (offered[label] + wanted[label]),
            wanted[label],
        )
        for label in sorted({*wanted, *offered} - {""}, key=lambda label: (-wanted[label], label))
    }
    return Score(right.total() / len(pairs), fmean(one.f1 for one in classes.values()), len(pairs), classes)
