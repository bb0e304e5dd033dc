"""Searches over configurations, sweeps over kernels, and golden tests made from results."""
