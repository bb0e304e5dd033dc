"""The judge: an abstract machine that finds races, and a clock. Neither reads a Loop."""
