"""The bounds of the matching set, which totals, facets and sorts describe."""

from collections.abc import Sequence

from gistbit.model.model import Model
from gistbit.search_templates.hits import distance_of
from gistbit.search_templates.query import Query
from gistbit.store.schema import Json

BEST = 10
MIN_SCORE = 0.3  # in `hybrid`. Nearly every relevant hit has it, and most hits of an off-topic query do not.
# The fit's radius is that of a typical document. A query in a sparse region, as one in three is, would
# match nothing, so its radius reaches a little beyond its nearest hit. Both are shares of the bits.
BEYOND_NEAREST = 1 / 32
MAX_REACH = 1 / 4


def parameter(query: Query, best: Sequence[Json], model: Model) -> Json:
    """The templates' `matching`, from the best hits of the ranked search."""
    if not query.has_known_word:  # the code of nonsense is arbitrary
        return {"radius": -1, "ids": []}
    bits = model.encoder.bits
    distances = [distance for distance in map(distance_of, best) if distance is not None]
    reach = min(min(distances) + BEYOND_NEAREST * bits, MAX_REACH * bits) if distances else 0
    return {
        "radius": max(model.radius, int(reach)),
        "ids": [hit["_id"] for hit in best if hit["_score"] >= MIN_SCORE],
    }
