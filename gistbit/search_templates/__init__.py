"""The four stored templates, their parameters, and their results."""
