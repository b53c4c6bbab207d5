"""The model-written lists: current names, and the everyday senses of homonyms."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from gistbit.kb.edges import Edge, Relation
from gistbit.kb.packed import Source
from gistbit.text.segment import split
from scripts.graph.senses import Sense

FOLDER = Path(__file__).parent / "model_written"
SYNONYM_SHARE = 0.8
SURNAME_SHARE = 0.03
SOLE_SHARE = 0.95  # of a spelling's uses, where the list says that it has no other meaning


@dataclass(frozen=True)
class Entry:
    shares: dict[str, float]  # by spelling, the full name first
    concepts: list[str]
    related: list[str]

    @property
    def name(self) -> str:
        return next(iter(self.shares))


def entries() -> list[Entry]:
    found = []
    for path in sorted(FOLDER.glob("*.tsv")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                spellings, concepts, related = line.split("\t")
                found.append(
                    Entry(dict(map(_share, spellings.split("|"))), _items(concepts), _items(related))
                )
    return found


def senses(
    listed: list[Entry], is_person: Callable[[str], bool], guess: Callable[[str, str], float]
) -> dict[str, list[Sense]]:
    """A person goes by their surname too. `guess` is the language model's p(concept | term)."""
    uses = Counter(concept for entry in listed for concept in entry.concepts)
    by_term = defaultdict(list)
    for entry in listed:
        shares, surname = entry.shares, entry.name.rpartition(" ")[2]
        if len(surname) > 2 and surname.isalpha() and is_person(entry.concepts[0]):
            shares = {surname: SURNAME_SHARE} | shares
        for spelling, share in shares.items():
            if concepts := [concept for concept in entry.concepts if concept != spelling]:
                # The first concept leads, unless it is a mere paraphrase or the model is sure of another.
                canonical = max(
                    concepts,
                    key=lambda name: (
                        (guess(spelling, name) + 0.05)
                        * (3 if name == concepts[0] else 1)
                        * min(uses[name], 5)
                    ),
                )
                related = [other for other in entry.related if other != spelling]
                by_term[spelling].append(
                    Sense(
                        Source.MODEL_WRITTEN,
                        share,
                        list(dict.fromkeys([canonical, *concepts])),
                        f"{entry.name}, {', '.join(entry.concepts)}: {', '.join(entry.related)}",
                        {other: 1 / (rank + 4) for rank, other in enumerate(related)},
                    )
                )
    return dict(by_term)


def synonyms(listed: list[Entry]) -> Iterator[Edge]:
    """Between an entry's spellings that mean little else. BM25 finds `lakers` in `la lakers` with no help."""
    pairs = (
        (one, other)
        for entry in listed
        for one, other in permutations(entry.shares, 2)
        if min(entry.shares[one], entry.shares[other]) >= SYNONYM_SHARE
        if not (set(split(one)) <= set(split(other)) or set(split(other)) <= set(split(one)))
    )
    return (Edge(one, Relation.SYNONYM, other) for one, other in dict.fromkeys(pairs))


def _share(spelling: str) -> tuple[str, float]:
    name, _, percent = spelling.strip().rpartition(":")
    return (name, int(percent) / 100) if name and percent.isdigit() else (spelling.strip(), SOLE_SHARE)


def _items(cell: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(str.strip, cell.split(",")))))
