"""What a user can mend. The CLI prints these in one line; any other exception is a bug of ours."""

from pathlib import Path


class GistbitError(Exception):
    """The base of every error that gistbit raises on purpose."""


class InputError(GistbitError):
    """A file, document, name, query or option cannot be used as given."""


class RejectedRows(InputError):
    """`count` rows were left out, and are in the file `path` with their reasons. The others were stored."""

    def __init__(self, message: str, count: int, path: Path) -> None:
        super().__init__(message, count, path)  # all of them, so that it pickles
        self.count = count
        self.path = path

    def __str__(self) -> str:
        return str(self.args[0])


class NotFoundError(GistbitError):
    """An index or a document is not there."""


class ClusterError(GistbitError):
    """OpenSearch cannot be reached or started, or it refused a request."""


class ModelError(GistbitError):
    """A teacher or a stored model cannot be loaded."""
