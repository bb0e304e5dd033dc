"""Reads CustomSchedule.py without running it. `reader` is the way in.

`values`, `operations`, `expressions` and `statements` interpret a part of Python under a meter. `module` follows a
file's top level, and `standard` holds what a pasted function finds defined. `branches` and `kernels` find the kernels
that reach each schedule, `records` makes a record of it, and `origin` tells where its parts were written.

No restricted evaluator fits. simpleeval takes single expressions. asteval has no classes, decorators, generator
expressions or starred items, all of which hipBLASLt's file uses. RestrictedPython executes the file. Monty is a sandbox
in another process, from which a number comes back without the place where it was written, and `repair` needs that to
edit the user's own lines.
"""
