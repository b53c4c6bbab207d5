"""From a query's text and options to a template's parameters. docs/searching.md describes each."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice

from gistbit.errors import InputError
from gistbit.hashing.codes import Codes, to_int32s
from gistbit.kb.homonyms import Homonym, find_homonyms
from gistbit.kb.wordings import Choice, find_choices, wordings
from gistbit.model.model import Model
from gistbit.search_templates import filters
from gistbit.search_templates.templates import Mode
from gistbit.store import schema
from gistbit.store.catalog import Entry
from gistbit.store.schema import Json
from gistbit.text.normalize import mend
from gistbit.text.segment import MAX_CHARACTERS, segment, split

MAX_QUERY = 10_000  # characters
MAX_DEPTH = 10_000  # OpenSearch's limit on from + size
WEIGHT = 0.33  # of the code in `hybrid`: more suits entities and questions, less suits product names
K1 = 1.2
HOMONYM_WORDS = 20  # in a longer query, one shared word scores next to nothing anyway
MAX_WORDINGS = 6  # beyond those that the user's own synonyms need; each costs about as much as the query
WORDING_BOOST = 0.95  # what was typed comes first


@dataclass(frozen=True)
class Options:
    mode: str = Mode.HYBRID
    k: int = 10
    offset: int = 0
    filters: Sequence[str | Json] = ()
    facets: Sequence[str] = ()
    highlight: bool = False
    explain: bool = False
    exclude: str | None = None  # a document's id

    def __post_init__(self) -> None:
        if self.mode not in list(Mode):
            raise InputError(f"There is no mode {self.mode!r}. Choose {', '.join(Mode)}.")
        if isinstance(self.filters, str | dict) or isinstance(self.facets, str):
            raise InputError("Filters and facets are lists, as in filters=['price<=20'], facets=['brand'].")
        if self.k < 1 or self.offset < 0 or self.offset + self.k > MAX_DEPTH:
            raise InputError(
                f"k must be at least 1, the offset at least 0, and their sum at most {MAX_DEPTH:,}."
            )


@dataclass(frozen=True)
class Query:
    text: str
    code: Codes
    concepts: list[str]
    related: list[str]
    idf_sum: float
    has_known_word: bool
    choices: list[Choice]
    homonyms: list[Homonym]


def read_queries(texts: Sequence[str], model: Model) -> list[Query]:
    for text in texts:
        if not isinstance(text, str) or len(text) > MAX_QUERY:
            raise InputError(f"A query must be a string of at most {MAX_QUERY:,} characters.")
    texts = [mend(text) for text in texts]
    encoded = model.encode(texts)
    idf_sums, known = model.statistics.measure(encoded.enriched.reading.meant)
    known[encoded.enriched.mentions.rows[encoded.enriched.senses.rows]] = True
    choices = find_choices(model.enricher, texts, encoded.enriched)
    return list(
        map(
            Query,
            texts,
            encoded.codes,
            encoded.concepts,
            encoded.related,
            idf_sums.tolist(),
            known.tolist(),
            choices,
            find_homonyms(model.enricher, encoded.enriched),
        )
    )


def _wordings(query: Query, mode: str, model: Model, clauses: int) -> list[Json]:
    """`bm25` is the baseline, so it takes only the user's own synonyms. No wording may outscore the query."""
    choices = [choice for choice in query.choices if choice.is_users or mode != Mode.BM25]
    if not choices or len(query.text) > MAX_CHARACTERS:
        return []
    most = MAX_WORDINGS + sum(len(choice.phrases) for choice in choices if choice.is_users)
    texts, clauses = [], clauses - len(split(query.text))
    for text in islice(wordings(query.text, choices), most):
        if (clauses := clauses - len(split(text))) < 0:
            break
        texts.append(text)
    idf_sums, _ = model.statistics.measure(segment(texts))
    boosts = WORDING_BOOST * (query.idf_sum / idf_sums.clip(1e-6)).clip(max=1)
    return [
        {"text": text, "boost": round(boost, 4)} for text, boost in zip(texts, boosts.tolist(), strict=True)
    ]


def parameters(query: Query, options: Options, entry: Entry, model: Model, legacy_bm25: bool) -> Json:
    """All but `probe`. Before OpenSearch 3, BM25 scores were k1 + 1 times as large: `legacy_bm25`."""
    params: Json = {
        "query": query.text,
        "fields": [field.rstrip(".") for field in entry.meta.text],
        "model": entry.meta.model,
        "encoder": entry.meta.encoder,
        "code": to_int32s(query.code),
        "from": options.offset,
        "size": options.k,
    }
    if others := _wordings(query, options.mode, model, schema.CLAUSES // len(entry.meta.text)):
        params["wordings"] = others
    if options.mode == Mode.HYBRID:
        perfect_match = max(query.idf_sum, 1) / (1 if legacy_bm25 else K1 + 1)
        params |= {"weight": WEIGHT, "word_scale": round(1 / perfect_match, 6)}
        if query.homonyms and len(split(query.text)) <= HOMONYM_WORDS // len(entry.meta.text):
            params["homonyms"] = list(map(asdict, query.homonyms))
    conditions: Json = {}
    if options.filters:
        conditions["filter"] = filters.clauses(options.filters, entry.fields, model.enricher)
    if options.exclude is not None:
        conditions["must_not"] = {"ids": {"values": [options.exclude]}}
    if conditions:
        params["filter"] = {"bool": conditions}
    if options.facets:
        # The code of nonsense is arbitrary, and matches nothing: no similarity reaches 2.
        least = 1 - 2 * model.radius / model.encoder.bits if query.has_known_word else 2
        params |= {
            "matching": {"min_similarity": least},
            "aggs": filters.aggregations(options.facets, entry.fields),
        }
    if options.highlight or options.explain:
        params["highlight"] = True
    if not options.explain:
        params["source"] = {"excludes": [schema.OBJECT]}
    return params
