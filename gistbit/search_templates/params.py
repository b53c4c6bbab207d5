"""From a query's text and options to a template's parameters. docs/templates.md describes each."""

from itertools import islice

from gistbit.hashing.codes import to_int32s
from gistbit.kb.wordings import wordings
from gistbit.model.model import Model
from gistbit.search_templates import filters, fusion, lexical
from gistbit.search_templates.options import Options
from gistbit.search_templates.query import Query
from gistbit.search_templates.templates import Mode
from gistbit.store import schema
from gistbit.store.entry import Entry
from gistbit.store.schema import Json
from gistbit.text.segment import MAX_CHARACTERS, readable, segment, split

MAX_WORDINGS = 6  # beyond those that the user's own synonyms need; each costs about as much as the query
WORDING_WORDS = 24  # in all of them, so a long query, which one word matters less to, gets fewer
MOST_WORDS = "2<-25%"  # as in the templates
WORDING_BOOST = 0.95  # what was typed comes first


def _wordings(query: Query, model: Model, clauses: int) -> list[Json]:
    """No wording may outscore the query."""
    choices = query.choices
    if not choices or len(query.text) > MAX_CHARACTERS:
        return []
    most = min(MAX_WORDINGS, WORDING_WORDS // len(query.words) + 1)
    most += sum(len(choice.phrases) for choice in choices if choice.is_users)
    texts, clauses = [], clauses - len(query.words)
    for text in islice(wordings(query.text, choices), most):
        if (clauses := clauses - len(split(text))) < 0:
            break
        texts.append(text)
    idf_sums, _ = model.statistics.measure(segment(texts))
    boosts = WORDING_BOOST * (query.idf_sum / idf_sums.clip(1e-6)).clip(max=1)
    return [
        {"text": text, "boost": round(boost, 4)} for text, boost in zip(texts, boosts.tolist(), strict=True)
    ]


def _other_words(text: str, wordings: list[str]) -> str:
    """What the wordings have and the query lacks. To find candidates by these costs one search, not many."""
    typed = set(readable(text).split())
    return " ".join(dict.fromkeys(word for one in wordings for word in one.split() if word not in typed))


def _within_limit(text: str, entry: Entry) -> str:
    """A build's analyzer counts the words itself. The user's may make two tokens of one."""
    most = schema.CLAUSES // (2 * len(entry.searched))
    if entry.meta.is_attached and len(text) > most:
        words = split(text)
        return " ".join(words[:most]) if len(words) > most or len(text) > MAX_CHARACTERS else text
    return text


def _in_scopes(text: str, entry: Entry, options: Json) -> Json:
    """The words, in fields that one `multi_match` cannot reach."""
    matches = [
        schema.in_scope({"match": {path: {"query": text, **options}}}, path, entry.fields)
        for path in entry.searched
    ]
    return {"dis_max": {"queries": matches, "tie_breaker": 0.3}}


def words_query(text: str, entry: Entry, **options: str) -> Json:
    """The templates' own match, as a clause for a `lexical` query."""
    if entry.has_nested_text:
        return _in_scopes(_within_limit(text, entry), entry, options)
    match = {"type": "cross_fields", "tie_breaker": 0.3, "lenient": True, **options}
    return {"multi_match": {"query": _within_limit(text, entry), "fields": entry.searched, **match}}


def ranking(
    query: Query, options: Options, entry: Entry, model: Model, legacy_bm25: bool, top_score: float | None
) -> Json:
    """Those that score a document. `top_score` is the best that the user's own lexical query gives."""
    params: Json = {
        "query": _within_limit(query.text, entry),
        "fields": entry.searched,
        "model": entry.meta.model,
        "encoder": entry.meta.encoder,
        "code": to_int32s(query.code),
    }
    if entry.meta.is_attached:
        params["attached"] = True
    if options.lexical:
        params["lexical"] = lexical.scalable(options.lexical, entry.meta.model)
    elif entry.has_nested_text:
        params["lexical"] = words_query(query.text, entry)
    elif others := _wordings(query, model, schema.CLAUSES // len(entry.searched)):
        params["wordings"] = others
        if options.mode == Mode.HYBRID:
            params["other_words"] = _other_words(query.text, [other["text"] for other in others])
    if options.is_expanded or (entry.has_nested_text and not options.lexical):
        params["selection"] = words_query(query.text, entry, minimum_should_match=MOST_WORDS)
    if options.mode == Mode.HYBRID:
        stored = entry.meta.lexical_weight if options.lexical else entry.meta.weight
        weight = stored if options.weight is None else options.weight
        params |= fusion.parameters(query, model, entry, legacy_bm25, weight, top_score)
    return params


def filter_of(options: Options, given: list[Json]) -> Json:
    """These clauses, and what the options demand of every hit besides."""
    conditions: Json = {"filter": clauses} if (clauses := given + options.conditions) else {}
    if options.exclude is not None:
        conditions["must_not"] = {"ids": {"values": [options.exclude]}}
    return {"filter": {"bool": conditions}} if conditions else {}


def page(options: Options, entry: Entry) -> Json:
    """Those that say what comes back."""
    params: Json = {"from": options.offset, "size": options.k}
    if options.facets:
        params["aggs"] = filters.aggregations(options.facets, entry)
    if options.highlight or options.explain:
        params["highlight"] = True
    if not options.explain:
        params["source"] = {"excludes": [schema.OBJECT]}
    return params
