"""Changes to a user's files, as diffs for `git apply`. The files are read, and never run or written."""
