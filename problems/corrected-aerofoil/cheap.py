"""NeuralFoil as the low-fidelity model of XFOIL."""

import surrobench as sb

NEURALFOIL = sb.problem("reversible-aerofoil")


def neuralfoil(**variables):
    """Arrays of the variables in, arrays of the outputs out: NaN where NeuralFoil fails."""
    return NEURALFOIL.simulate(variables).outputs
