"""Atoms, the dependency graph, instructions and machines: what every other package shares."""
