"""A stand-in for TensileLite's CMS path. It is our own code, with the behaviour that docs/hipblaslt.md lists."""
