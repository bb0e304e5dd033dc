"""Turns results into pytest files with their data."""
