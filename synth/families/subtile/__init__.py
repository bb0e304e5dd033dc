"""Subtile kernels and their dependency-path form."""
