"""An edge of the knowledge graph: what every file format is read to and written from."""

from enum import StrEnum
from typing import NamedTuple

MAX_NAME = 200  # characters


class Relation(StrEnum):
    ISA = "isa"  # the target is a concept of the term
    COOCCURS = "cooccurs"  # the target is seen beside the term
    SYNONYM = "synonym"  # a text with the term means the target too


class Edge(NamedTuple):
    """A weight is a count or a probability: it matters only beside the term's other edges of its kind."""

    term: str
    relation: Relation
    target: str
    weight: float = 1.0
    sense: str = ""  # the canonical concept of the meaning that this edge belongs to, if known
