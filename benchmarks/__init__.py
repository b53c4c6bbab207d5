"""Quality, speed and scale of gistbit beside its peers. docs/benchmarks.md has the method and the figures."""
