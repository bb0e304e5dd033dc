"""Atoms, the dependency graph, instructions and machines: what the families, the proofs and the solver share."""
