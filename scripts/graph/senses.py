"""What each source yields: the senses of a term."""

from dataclasses import dataclass, field

from gistbit.kb.packed import Source


@dataclass
class Sense:
    source: Source
    weight: float  # its share of the term's uses
    concepts: list[str]  # the canonical one, then its members, best first
    description: str  # for the sentence model to find its topic; "" where its concepts must do
    related: dict[str, float] = field(default_factory=dict)  # weighted, best first
    peers: dict[str, float] = field(default_factory=dict)  # related terms that probing found
