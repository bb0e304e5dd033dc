"""Data only: machine descriptions and the kernel catalogue."""
