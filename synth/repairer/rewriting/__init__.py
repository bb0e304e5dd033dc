"""Writes a repair into the file that the schedule came from, changing as little of its text as it can."""
