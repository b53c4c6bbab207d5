"""Add the nearest words and concepts to a query. An item m weighs α p(m | q) + (1 − α) softmax(cos(m, q))."""

import numpy as np

from gistbit.analysis.features import softmax
from gistbit.analysis.sd2v.tokens import Tokens
from gistbit.analysis.sd2v.vectors import JointVectors
from gistbit.search_templates.params import words_query
from gistbit.search_templates.request import Opened
from gistbit.settings import Expansion
from gistbit.store.schema import Json
from gistbit.text.normalize import mend
from gistbit.text.vocabulary import MISSING

ALPHA = 0.85
ADDED = 5
SHARPNESS = 10.0


def expanded(text: str, by: Expansion, joint: JointVectors, state: Opened) -> Json:
    """Scaled so that a word of the query has the weight 1."""
    tokens, words = Tokens.of([text := mend(text)], state.model.enricher), joint.items.words
    cosines, own = joint.directions @ joint.infer(tokens)[0], joint.items.of(tokens)[:, 0]
    cosines[own[own != MISSING]] = 0
    cosines[len(words) :] *= by != Expansion.WORDS
    cosines[: len(words)] *= by != Expansion.CONCEPTS
    nearest = [item for item in np.argsort(-cosines)[:ADDED].tolist() if cosines[item] > 0]
    clauses = [words_query(text, state.entry)]
    weights = (
        len(own) * (1 - ALPHA) / ALPHA * softmax(SHARPNESS * cosines[None, nearest])[0] if nearest else []
    )
    for item, weight in zip(nearest, weights, strict=True):
        if item < len(words):
            clause = words_query(words[item], state.entry)
        else:
            name = state.model.enricher.names[joint.items.concepts[item - len(words)]]
            clause = {"term": {state.entry.meta.keyword("concepts"): name}}
        clauses.append({"bool": {"must": clause, "boost": round(float(weight), 4)}})
    return {"bool": {"should": clauses}}
