"""Kernels and schedules, read from the forms in which users have them."""
