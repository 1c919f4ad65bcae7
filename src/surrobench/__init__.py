"""Compare surrogate models and optimisation strategies for costly simulators."""
