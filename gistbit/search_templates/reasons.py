"""Why a hit matched, in words."""

import html
import re
from collections.abc import Iterable
from dataclasses import dataclass

from gistbit.search_templates.query import Query
from gistbit.store.schema import Json

HIGHLIGHT = re.compile(r"<em>(.*?)</em>", re.DOTALL)
_SHOWN = 4


@dataclass(frozen=True)
class Reasons:
    words: list[str]  # as the document spells them
    concepts: list[str]
    related: list[str]
    distance: int | None
    bits: int

    def __str__(self) -> str:
        shared = {
            "words": self.words,
            "concepts": self.concepts[:_SHOWN],
            "related terms": self.related[:_SHOWN],
        }
        parts = [f"shared {kind}: {', '.join(names)}" for kind, names in shared.items() if names]
        if not self.words:
            parts.insert(0, "no shared word")
        if self.distance is not None:
            parts.append(f"distance {self.distance} of {self.bits} bits")
        return "; ".join(parts)


def explain(query: Query, stored: Json, fragments: Iterable[str], distance: int | None) -> Reasons:
    """The shared words are those that the cluster highlighted, so they are the ones that BM25 counted."""
    words = (html.unescape(word).lower() for fragment in fragments for word in HIGHLIGHT.findall(fragment))
    return Reasons(
        words=list(dict.fromkeys(words)),
        concepts=[name for name in query.concepts if name in stored.get("concepts", ())],
        related=[name for name in query.related if name in stored.get("related", ())],
        distance=distance,
        bits=8 * len(query.code),
    )
