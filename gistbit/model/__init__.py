"""The fitted whole: enricher, encoder, cells and term statistics."""
