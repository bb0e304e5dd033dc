from collections import namedtuple

IsaVersion = namedtuple("IsaVersion", "major minor patch")
