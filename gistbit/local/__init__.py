"""The default cluster: a real OpenSearch node that gistbit installs and runs."""
