"""The CP-SAT model and the search around it. The only package that imports OR-Tools."""
