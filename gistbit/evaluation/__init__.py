"""Score the modes against each other."""

from gistbit.evaluation.baseline import Baseline, read_baseline
from gistbit.evaluation.compare import Comparison, compare
from gistbit.evaluation.qrels import ByLabel, ByQrels, read_qrels
from gistbit.ingest.queries import Question, read_questions

__all__ = [
    "Baseline",
    "ByLabel",
    "ByQrels",
    "Comparison",
    "Question",
    "compare",
    "read_baseline",
    "read_qrels",
    "read_questions",
]
