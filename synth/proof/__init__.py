"""Lower bounds and proofs of infeasibility, and their certificates. Nothing here imports OR-Tools."""
