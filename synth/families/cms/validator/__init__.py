"""TensileLite's validator of custom schedules: the same verdicts and the same messages."""
