"""Search by meaning for short texts, on stock OpenSearch."""

from gistbit import knowledge
from gistbit.errors import GistbitError
from gistbit.index import Index
from gistbit.search_templates.hits import Hit, Results
from gistbit.store.connect import connect

__all__ = ["GistbitError", "Hit", "Index", "Results", "connect", "knowledge"]
