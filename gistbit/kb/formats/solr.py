"""Solr's synonym rules, which OpenSearch reads too: `a, b, c` and `a, b => c, d`."""

import re
from collections.abc import Iterable, Iterator
from itertools import product
from typing import IO

from gistbit.errors import InputError
from gistbit.files import source
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.formats import cells
from gistbit.progress import notices

DROPS = ("weight", "sense")
MAX_GROUP = 200  # names; a group of n makes n (n - 1) edges


def read(file: IO[str]) -> Iterator[Edge]:
    lone = []
    for number, line in source.lines(file):
        if not (rule := line.strip()).strip(",") or rule.startswith("#"):
            continue
        where = f"line {number}"
        sides = [_names(side, where) for side in _split(rule, "=>")]
        if len(sides) > 2:
            raise InputError(f"{where} has more than one =>.")
        if len(sides) == len(sides[0]) == 1:
            lone.append(number)
        for term, target in product(sides[0], sides[-1]):
            yield Edge(term, Relation.SYNONYM, target)
    if lone:
        notices.warning(
            "Skipped %d rules of one name, the first at line %d. Commas part names.", len(lone), lone[0]
        )


def held(edges: Iterable[Edge]) -> Iterable[Edge]:
    return (edge for edge in edges if edge.relation == Relation.SYNONYM and cells.fits_a_line(edge))


def write(edges: Iterable[Edge], file: IO[str], suffix: str) -> None:
    file.writelines(f"{_escape(edge.term)} => {_escape(edge.target)}\n" for edge in edges)


def _names(side: str, where: str) -> list[str]:
    parts = _split(side, ",")
    while len(parts) > 1 and not parts[-1].strip():
        parts.pop()
    if len(parts) > MAX_GROUP:
        raise InputError(f"{where} has a group of {len(parts)} names; the limit is {MAX_GROUP}. Split it.")
    return list(dict.fromkeys(cells.name(re.sub(r"\\(.)", r"\1", part), where) for part in parts))


def _split(text: str, separator: str) -> list[str]:
    """At each separator that no backslash escapes."""
    cuts = [found.span() for found in re.finditer(rf"\\.|{separator}", text) if found[0] == separator]
    starts, ends = [0, *(end for _, end in cuts)], [*(start for start, _ in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _escape(name: str) -> str:
    return re.sub(r"[\\,=]|^#", r"\\\g<0>", name.strip())
