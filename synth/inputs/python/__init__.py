"""Reads CustomSchedule.py without running it."""
