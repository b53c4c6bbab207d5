"""What a user can mend. The CLI prints these in one line; any other exception is a bug of ours."""


class GistbitError(Exception):
    """The base of every error that gistbit raises on purpose."""


class InputError(GistbitError):
    """A file, document, name, query or option cannot be used as given."""


class NotFoundError(GistbitError):
    """An index or a document is not there."""


class ClusterError(GistbitError):
    """OpenSearch cannot be reached or started, or it refused a request."""


class ModelError(GistbitError):
    """A teacher or a stored model cannot be loaded."""
