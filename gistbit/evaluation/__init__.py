"""Score the modes against each other."""

from gistbit.evaluation.compare import Comparison, compare
from gistbit.evaluation.qrels import ByLabel, ByQrels, read_qrels
from gistbit.ingest.queries import Question, read_questions

__all__ = ["ByLabel", "ByQrels", "Comparison", "Question", "compare", "read_qrels", "read_questions"]
