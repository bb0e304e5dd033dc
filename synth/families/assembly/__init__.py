"""Kernels as AMDGCN assembly: read, checked, timed and rescheduled."""
