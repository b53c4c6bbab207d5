"""The parameters with which `hybrid` weighs words against the code."""

from dataclasses import asdict

from gistbit.hashing.codes import planes, to_int32s
from gistbit.model.model import Model
from gistbit.search_templates.query import Query
from gistbit.store.entry import Entry
from gistbit.store.schema import Json
from gistbit.text.segment import is_unspaced, readable, split
from gistbit.text.stem import is_searched

K1 = 1.2
# The code's weight for a query far shorter than the documents, and for one as long. The encoder learned from
# documents, so it reads best what is like them.
WEIGHTS = 0.35, 0.9
ACCURATE = 1.7  # times those, for the teacher's own codes
LEAST_SHARE = 1e-6  # a side with no weight still orders what the other cannot
FLOOR = 0.25  # taken off a similarity in the first phase, or one subject would crowd out the word matches
MAX_KEYWORDS = 6
SHORT_TEXT = 30  # words. In longer documents, how often a word occurs says more than whether it does.
MAX_CLAUSES = 100  # of the keywords
HOMONYM_WORDS = 20  # in a longer query, one shared word scores next to nothing anyway


def parameters(
    query: Query, model: Model, entry: Entry, legacy_bm25: bool, weight: float, top_score: float | None
) -> Json:
    """score = 2 (1 − weight) · words² + 2 weight · the code's own weight · closeness.

    Before OpenSearch 3, BM25 scores were k1 + 1 times as large: `legacy_bm25`.
    """
    words, typical = query.words, model.statistics.mean_length
    likeness = min(sum(map(is_searched, words)) / typical, 1)
    own_weight = (WEIGHTS[0] + likeness * (WEIGHTS[1] - WEIGHTS[0])) * (ACCURATE if model.transformer else 1)
    of_words, of_code = (2 * max(share, LEAST_SHARE) for share in (1 - weight, weight))
    word_scale = of_words**0.5 / (top_score or max(query.idf_sum, 1) / (1 if legacy_bm25 else K1 + 1))
    codes, total = planes(query.unrounded @ model.encoder.bit_weights)
    params: Json = {
        "floor": FLOOR,
        "code_scale": _short(of_code**0.5),
        "code_weight": _short(of_code * own_weight),
        "bits": {"planes": list(map(to_int32s, codes)), "signs": to_int32s(codes[-1]), "total": total},
        "word_scale": _short(word_scale),
        "bm25_scale": _short(word_scale),
    }
    if top_score or entry.has_nested_text:
        return params
    fields = len(entry.searched)
    # BM25 prefers short documents. That suits a query that is like one, and not two words for a long title.
    if likeness < 1 and typical <= SHORT_TEXT and (keywords := _keywords(query, fields)):
        params |= {
            "keywords": keywords,
            "keyword_score": _short(of_words**0.5 * (1 - likeness) / len(keywords)),
            "bm25_scale": _short(likeness * word_scale),
        }
    if query.homonyms and len(words) <= HOMONYM_WORDS // fields:
        params["homonyms"] = list(map(asdict, query.homonyms))
    return params


def _short(number: float) -> float:
    return float(f"{number:.5g}")


def _keywords(query: Query, fields: int) -> list[Json]:
    """What stands between a short query's spaces, each with the phrases that may stand for it."""
    keywords, start, clauses = [], 0, 0
    for chunk in readable(query.text).split():
        words = split(chunk)
        end = start + len(words)
        others = [
            text for one in query.choices if one.start < end and one.end > start for text in one.phrases
        ]
        if any(map(is_searched, words)):
            keywords.append({"word": chunk, "others": [{"text": text} for text in others]})
            clauses += fields * (len(words) + sum(len(split(text)) for text in others))
        start = end
    fits = len(keywords) <= MAX_KEYWORDS and clauses <= MAX_CLAUSES and not is_unspaced(query.text)
    return keywords if fits else []
