"""Smooth stand-ins for a medium-carbon steel. T is in °C, all else in SI units."""

import numpy as np
from scipy.constants import Stefan_Boltzmann, mu_0, zero_Celsius
from scipy.special import erf

from surrobench.core.types import Array

DENSITY = 7850.0
AMBIENT = 20.0
CURIE = 750.0


def conductivity(T: Array) -> Array:
    return 35 - 8 * np.tanh((T - 450) / 250)


def enthalpy(T: Array) -> Array:
    """J/kg, with a latent heat of 80 kJ/kg spread around the Curie point."""
    return (470 + 0.09 * T) * T + 40_000 * (1 + erf((T - CURIE) / 50))


def heat_capacity(T: Array) -> Array:
    """The derivative of `enthalpy`."""
    return 470 + 0.18 * T + 1600 / np.sqrt(np.pi) * np.exp(-(((T - CURIE) / 50) ** 2))


def resistivity(T: Array) -> Array:
    return 1e-6 * (0.70 + 0.52 * np.tanh((T - 520) / 300))


def permeability(T: Array) -> Array:
    """Saturated steel: ten times that of free space when cold, and once above the Curie point."""
    return mu_0 * (1 + 4.5 * (1 - np.tanh((T - CURIE) / 25)))


def surface_loss(T: Array) -> Array:
    """W/m², by convection and radiation."""
    radiated = (T + zero_Celsius) ** 4 - (AMBIENT + zero_Celsius) ** 4
    return 20 * (T - AMBIENT) + 0.8 * Stefan_Boltzmann * radiated
