# The goldens' own test files are data here: test_files.py runs them.
collect_ignore_glob = ["goldens_*", "withdrawn"]
