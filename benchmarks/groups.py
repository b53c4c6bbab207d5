"""python -m benchmarks.groups DATA: `cluster`, `dedupe` and SD2V, beside their peers."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from benchmarks import pairs, peers, sets, tables
from benchmarks.quality import indexed
from benchmarks.results import NDCG
from benchmarks.sets import JUDGED, TOPICAL, Dataset
from gistbit import Results, analysis
from gistbit.analysis import JointSearch
from gistbit.analysis.agreement import agreement
from gistbit.analysis.clusters import agglomerate
from gistbit.analysis.word_senses.contexts import words_of
from gistbit.settings import Expansion, Vectors
from gistbit.text.stem import stem

OTHERS = "googlenews-t", "thucnews-zh", "sib200-it"
SENSED = "searchsnippets", "thucnews-zh"
TUNED = "quora", "homedepot"


class Part(StrEnum):
    CLUSTER = "cluster"
    SENSES = "senses"
    DEDUPE = "dedupe"
    SD2V = "sd2v"


def cluster(dataset: Dataset) -> dict[str, float]:
    k = len(set(dataset.labels))
    theirs = KMeans(k, n_init=10, random_state=0).fit_predict(peers.cached_minilm(dataset.texts))
    with indexed(dataset) as index:
        given, found = (analysis.cluster(index, count, truth="label") for count in (k, None))
    print(f"{dataset.name}: {k} classes, and {len(found.clusters)} clusters without -k", flush=True)
    return {
        "MiniLM + k-means": agreement(theirs.tolist(), dataset.labels).accuracy,
        "`cluster -k`": given.score.accuracy,
        "`cluster`, with no `-k`": found.score.accuracy,
    }


def senses(dataset: Dataset) -> dict[str, float]:
    """The peers have the same words and the same clustering."""
    k = len(set(dataset.labels))
    counts = CountVectorizer(analyzer=lambda text: stem(words_of(text)), min_df=2, binary=True)
    words = counts.fit_transform(dataset.texts)
    topics = LatentDirichletAllocation(k, max_iter=50, random_state=0).fit_transform(words)
    figures = {}
    for name, rows in {"Words": TfidfTransformer().fit_transform(words), "LDA": normalize(topics)}.items():
        vectors = sparse.csr_array(rows)
        found = agglomerate.nearest(vectors, agglomerate.centres_of(vectors, k))
        figures[name] = agreement(found.tolist(), dataset.labels).f_measure
    with indexed(dataset) as index:
        for kind in ("lssm", "gssm", "codes"):
            figures[f"`{kind}`"] = analysis.cluster(
                index, k, representation=kind, truth="label"
            ).score.f_measure
    return figures


def sd2v(dataset: Dataset, modes: Sequence[str]) -> dict[str, float]:
    def ndcg(search: Callable[..., Results], **options: object) -> float:
        return dataset.score([hit.id for hit in search(text, **options)] for text in dataset.queries)[NDCG]

    figures = {}
    with indexed(dataset) as index:
        for mode in modes:
            figures[f"`{mode}`"] = ndcg(index.search, mode=mode)
            for kind in Vectors:
                search = JointSearch(index, kind).search
                figures[f"`{mode} --rerank {kind}`"] = ndcg(search, mode=mode)
                for by in Expansion if mode == "bm25" else [Expansion.BOTH]:
                    figures[f"`{mode} --expand {kind}`, by {by}"] = ndcg(
                        search, mode=mode, rerank=False, expand=by
                    )
    return figures


def main(
    data: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    parts: Annotated[list[Part] | None, typer.Option("--part")] = None,
) -> None:
    def show(
        measure: Callable[[Dataset], dict[str, float]], names: Sequence[str], others: Sequence[str] = ()
    ) -> None:
        print(
            tables.by_set({name: measure(sets.load(data / name)) for name in (*names, *others)}, names),
            flush=True,
        )

    if Part.CLUSTER in (parts := parts or list(Part)):
        show(cluster, TOPICAL, OTHERS)
    if Part.SENSES in parts:
        show(senses, SENSED)
    if Part.DEDUPE in parts:
        print(
            tables.of_columns("", pairs.measure(*(sets.load(data / "quora", part) for part in ("-tune", ""))))
        )
    if Part.SD2V in parts:
        show(lambda dataset: sd2v(dataset, ["bm25", "hybrid"]), JUDGED)
        print("On the tuning queries:")
        show(lambda dataset: sd2v(sets.load(data / dataset.name, "-tune"), ["hybrid"]), TUNED)


if __name__ == "__main__":
    typer.run(main)
