"""The proxy that lets any client search and write with plain text, and what Dashboards needs."""
