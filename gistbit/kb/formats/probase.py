"""Probase's layout: concept, instance and count between tabs, with no header and no quoting."""

from collections.abc import Iterable, Iterator
from typing import IO

from gistbit.errors import InputError
from gistbit.files import tables
from gistbit.kb.edges import Edge, Relation
from gistbit.kb.formats import cells
from gistbit.progress import notices

DROPS = ("sense",)


def read(file: IO[str]) -> Iterator[Edge]:
    blank = []
    for line, record in tables.records(file, "\t", quoted=False):
        where = f"line {line}"
        if len(record) < 3 or any(map(str.strip, record[3:])):
            raise InputError(f"{where} is not a concept, an instance and a count with tabs between them.")
        concept, instance, count = record[:3]
        if concept.isspace() or instance.isspace():  # mining leaves a few phrases that are only spaces
            blank.append(line)
            continue
        cells.check_point(count, where)
        yield Edge(
            cells.name(instance, where), Relation.ISA, cells.name(concept, where), cells.weight(count, where)
        )
    if blank:
        notices.warning("Skipped %d lines with only spaces for a name, from line %d.", len(blank), blank[0])


def held(edges: Iterable[Edge]) -> Iterable[Edge]:
    return (edge for edge in edges if edge.relation == Relation.ISA and cells.fits_a_line(edge))


def write(edges: Iterable[Edge], file: IO[str], suffix: str) -> None:
    file.writelines(f"{edge.target}\t{edge.term}\t{cells.spell_weight(edge.weight)}\n" for edge in edges)
