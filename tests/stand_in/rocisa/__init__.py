"""A stand-in for TensileLite's instruction library: each instruction records what it would do."""
