"""Names, weights and relations as files spell them. `where` is the place to name in an error."""

import re
from functools import lru_cache
from math import inf, nan

from gistbit.errors import InputError
from gistbit.kb.edges import MAX_NAME, Edge, Relation

# People mean `synonym` both ways and an edge has one, so that needs a word of its own.
_ONE_WAY_SYNONYM = "one_way_synonym"
_SPELLINGS = {  # by the relation, and whether it goes both ways
    (Relation.ISA, False): "isa isan broader subclassof instanceof typeof kindof type hypernym parent "
    "directed",
    (Relation.COOCCURS, False): "cooccurs cooccur cooccurswith cooccurrence related relatedto seealso",
    (Relation.SYNONYM, True): "synonym synonyms synonymof sameas alias altlabel equivalent",
    (Relation.SYNONYM, False): "onewaysynonym means",
}
_RELATIONS = {"": (Relation.ISA, False)} | {
    spelling: meaning for meaning, spellings in _SPELLINGS.items() for spelling in spellings.split()
}
_DECIMAL_COMMA = re.compile(r"(?![1-9]\d{0,2},\d{3}$)\d+,\d+([eE][-+]?\d+)?")  # 1,234 could be either
_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def key(word: str) -> str:
    """`Is-A`, `is_a` and `is a` are one word."""
    return re.sub(r"[\s_-]", "", word).lower()


def name(text: str, where: str) -> str:
    if not (text := text.strip()):
        raise InputError(f"{where} has an empty name.")
    if len(text) > MAX_NAME:
        raise InputError(
            f"{where} has a name of {len(text)} characters, {text[:30]!r}...; the limit is {MAX_NAME}."
        )
    return text


def weight(text: str, where: str) -> float:
    text = text.strip()
    try:
        value = float(text)
    except ValueError:
        value = float(text.replace(",", ".")) if _DECIMAL_COMMA.fullmatch(text) else nan
    if not 0 <= value < inf:
        raise InputError(
            f"{where} has the weight {text[:30]!r}. Give a number from 0 up, such as 1200 or 0.5."
        )
    return value


def check_point(text: str, where: str) -> None:
    """For files in which 1.200 may well be twelve hundred: counts, and tables with semicolons."""
    if _GROUPED.fullmatch(text := text.strip()):
        raise InputError(
            f"{where} has the ambiguous weight {text}. Write {text.replace('.', '')} or {text}0."
        )


@lru_cache(256)
def relation(text: str) -> tuple[Relation, bool] | None:
    """The relation, and whether it goes both ways. A prefix, as in `skos:broader`, is dropped."""
    return _RELATIONS.get(key(re.sub(r".*[:/#](?=\w)", "", text)))


def spell_relation(relation: Relation) -> str:
    return _ONE_WAY_SYNONYM if relation == Relation.SYNONYM else str(relation)


def spell_weight(weight: float) -> str:
    text = repr(float(weight)).removesuffix(".0")
    return f"{text}0" if _GROUPED.fullmatch(text) else text


def edges(where: str, term: str, target: str, kind: str, amount: str, sense: str) -> tuple[Edge, ...]:
    """What one row says. The relation, the weight and the sense may be blank."""
    if (meaning := relation(kind)) is None:
        raise InputError(
            f"{where} has the unknown relation {kind[:40]!r}. "
            f"Use isa, cooccurs, synonym or {_ONE_WAY_SYNONYM}."
        )
    edge = Edge(
        name(term, where),
        meaning[0],
        name(target, where),
        weight(amount, where) if amount.strip() else 1.0,
        sense.strip() and name(sense, where),
    )
    return (edge, reverse(edge)) if meaning[1] else (edge,)


def reverse(edge: Edge) -> Edge:
    return edge._replace(term=edge.target, target=edge.term)


def says_something(edge: Edge) -> bool:
    return edge.weight > 0 and edge.term.lower() != edge.target.lower()


def fits_a_line(edge: Edge) -> bool:
    return not re.search("[\t\n]", edge.term + edge.target)
