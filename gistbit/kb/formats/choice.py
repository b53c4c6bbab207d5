"""Which format a file has, or is to have."""

import re
from enum import StrEnum

from gistbit.errors import InputError
from gistbit.files import tables
from gistbit.kb.formats import csv, graphml, probase, skos, solr


class Format(StrEnum):
    PROBASE = "probase"
    CSV = "csv"
    GRAPHML = "graphml"
    SKOS = "skos"
    SOLR = "solr"


MODULES = {
    Format.PROBASE: probase,
    Format.CSV: csv,
    Format.GRAPHML: graphml,
    Format.SKOS: skos,
    Format.SOLR: solr,
}
_SURE_SUFFIXES = {
    ".probase": Format.PROBASE,
    ".graphml": Format.GRAPHML,
    ".solr": Format.SOLR,
    **dict.fromkeys([".ttl", ".nt", ".rdf", ".owl", ".skos"], Format.SKOS),
}
_TURTLE = re.compile(
    r"@prefix\s|@base\s|prefix\s+[\w.-]*:\s*<|base\s+<|(<\w+:\S*>|_:\S+)\s+(<|a\s)", re.IGNORECASE
)
_COUNTED = re.compile(r"[^\t]+\t[^\t]+\t *\d[\d.,eE+-]*")
_WEIGHTED = re.compile(r"[^,]+,[^,]+, *\d[\d.]*")


def for_writing(suffix: str) -> Format:
    return (_SURE_SUFFIXES | {".txt": Format.SOLR, ".xml": Format.GRAPHML}).get(suffix, Format.CSV)


def for_reading(suffix: str, head: str, lines: list[str]) -> Format:
    if suffix in _SURE_SUFFIXES:
        return _SURE_SUFFIXES[suffix]
    if head.lstrip().startswith("<") and (root := re.search(r"<(graphml|(\w+:)?RDF)[\s>]", head)):
        return Format.GRAPHML if root[1] == "graphml" else Format.SKOS
    if csv.find_header(lines):
        return Format.CSV
    filled = [line.strip() for line in lines if line.strip()]
    rules = [line for line in filled if not line.startswith("#")]
    if rules and _TURTLE.match(rules[0]):
        return Format.SKOS
    if rules and rules[0].startswith("/a/[/r/"):
        raise InputError("ConceptNet's assertions are not read. Make a CSV of term, relation and concept.")
    if suffix != ".csv" and _mostly(_COUNTED, filled):
        return Format.PROBASE
    # Without a header, `tv,television` is an edge or a group of synonyms, and tabs leave the order open.
    if not tables.is_tabbed(filled):
        arrows = any("=>" in rule for rule in rules)
        if suffix == ".csv" and not arrows:
            return Format.CSV
        if (suffix != ".csv" and arrows) or (suffix == ".txt" and not _mostly(_WEIGHTED, rules)):
            return Format.SOLR
    raise InputError(
        "its format is not clear. Add a header such as term,concept,weight, or give --format: "
        "csv (term first), probase (concept first), solr (synonyms), graphml or skos."
    )


def _mostly(pattern: re.Pattern[str], lines: list[str]) -> bool:
    return 2 * sum(bool(pattern.fullmatch(line)) for line in lines) >= len(lines) > 0
