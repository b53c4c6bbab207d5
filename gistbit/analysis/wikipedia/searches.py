"""Many small searches of one index, and which words are worth one."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from opensearchpy import OpenSearch

from gistbit.errors import ClusterError
from gistbit.model.statistics import TermStatistics
from gistbit.store.failures import reason, whole
from gistbit.store.schema import Json
from gistbit.text.segment import split
from gistbit.text.stem import STOP_WORDS, stem
from gistbit.text.vocabulary import hashes

MOST_ARTICLES = 0.3  # a word in more of them is a stop word, in any language
_DOUBT = 10  # articles, so that in a tiny wiki no word is that common
_AT_ONCE = 100
_SHOWN = ",".join(f"responses.{key}" for key in ("error", "_shards", "timed_out", "hits.hits._source"))


def sources(client: OpenSearch, index: str, bodies: Sequence[Json]) -> Iterator[list[Json]]:
    """Those of each search's hits."""
    for start in range(0, len(bodies), _AT_ONCE):
        lines = [
            line
            for body in bodies[start : start + _AT_ONCE]
            for line in ({}, body | {"track_total_hits": False})
        ]
        for response in client.msearch(body=lines, index=index, filter_path=_SHOWN)["responses"]:
            if "error" in response:
                raise ClusterError(f"{index!r} could not be searched: {reason(response)[:400]}")
            yield [hit.get("_source", {}) for hit in whole(response, index).get("hits", {}).get("hits", [])]


def commonness(words: list[str], language: TermStatistics) -> NDArray[np.float64]:
    """The share of Wikipedia's articles that have each word."""
    return np.asarray(language.frequencies.find(hashes(stem(words))).clip(1) / (language.sampled + _DOUBT))


def telling(text: str, language: TermStatistics) -> list[str]:
    words = [word for word in split(text) if word.isalnum() and word not in STOP_WORDS]
    return [
        word for word, share in zip(words, commonness(words, language), strict=True) if share <= MOST_ARTICLES
    ]
