"""Users' knowledge files, read to edges and written from them."""

from gistbit.kb.formats.choice import Format
from gistbit.kb.formats.reading import read_edges
from gistbit.kb.formats.writing import write_edges

__all__ = ["Format", "read_edges", "write_edges"]
