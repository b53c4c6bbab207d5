"""The knowledge graph, and what it adds to a text: terms, their concepts and co-occurring terms."""
