"""From files and iterables to documents in the cluster."""
