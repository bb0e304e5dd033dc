# The stand-in's own tests run in a patched copy of it.
collect_ignore = ["Tensile", "rocisa"]
