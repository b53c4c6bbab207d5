"""What follows from the figures of one build. MiniLM's time is extrapolated from its measured rate."""

from benchmarks.results import INT8, Figures

FIT_BUDGET = 100_000  # titles that MiniLM encodes


def peer_seconds(build: Figures) -> float:
    return build["plain"]["seconds"] + build["titles"] / build["titles_per_second"][INT8]


def load_speedup(build: Figures) -> float:
    return peer_seconds(build) / build["load_seconds"]


def fit_share(build: Figures, peer: str = INT8) -> float:
    return build["fit_seconds"] / (FIT_BUDGET / build["titles_per_second"][peer])


def bytes_all_told(build: Figures) -> float:
    """For each stored document: a repeated title is stored once."""
    return (build["bytes"] + build["model_bytes"]) / build["documents"]


def hybrid_over_bm25(build: Figures, percentile: str) -> float:
    return build["latency_ms"]["hybrid"][percentile] / build["latency_ms"]["bm25"][percentile]


def added_ms(gateway: Figures) -> float:
    return max(times["gateway"] - times["direct"] for times in gateway["pass_through_ms"].values())


def throughput_share(gateway: Figures) -> float:
    return gateway["hybrid_per_second"]["gateway"] / gateway["hybrid_per_second"]["direct"]


def memory_growth(gateway: Figures) -> float:
    return gateway["memory_bytes"][-1] / gateway["memory_bytes"][0]
