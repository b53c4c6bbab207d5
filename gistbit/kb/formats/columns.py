"""Which column of a table, or attribute of an edge, holds which part of an edge."""

from collections.abc import Iterable, Mapping

from gistbit.kb.formats import cells

# The best name first. A name under two parts goes to the first that needs it: `concept,parent`, `term,type`.
ENDS = {
    "term": "term instance child hyponym narrower subclass subcategory entity item word "
    "subject source from concept category",
    "target": "concept target parent hypernym broader superclass parentcategory category class "
    "object to type",
}
DETAILS = {
    "relation": "relation relationship relationtype rel predicate edgetype type",
    "weight": "weight count frequency freq probability score",
    "sense": "sense",
}


def find(names: Iterable[str], parts: Mapping[str, str]) -> dict[str, int]:
    """The place among the names of each part that is there."""
    free: list[str | None] = [cells.key(name) for name in names]
    places = {}
    for part, spellings in parts.items():
        if spelling := next((spelling for spelling in spellings.split() if spelling in free), None):
            places[part] = free.index(spelling)
            free[places[part]] = None
    return places
