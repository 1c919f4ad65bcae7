"""Pure functions of arrays: Pareto indices, prediction capability, errors."""
