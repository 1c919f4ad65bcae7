"""Deviation and loss of NACA 65 blades of 10 % thickness, at low speed and constant axial velocity.

These are Aungier's fits (Axial-Flow Compressors, 2003, chapter 6) to Lieblein's charts, as public
programs give them; they were not checked against the book. The camber angle and the incidence term
of the diffusion ratio are from memory. Lieblein gives that term only above the design incidence.

Angles are in degrees, and flow angles are measured from the axis.

camber       the design lift coefficient of the isolated section
solidity     chord over pitch, σ
inlet_angle  the flow angle β₁; β₂ is that at the outlet, and β₁ − β₂ the turning
attack       the angle α from the chord to the inlet flow
incidence    the angle from the camber line at the leading edge to the inlet flow
off_design   the incidence less the design incidence, i − i*
deviation    the angle from the camber line at the trailing edge to the outlet flow
diffusion    the equivalent diffusion ratio D: peak velocity on the blade over outlet velocity
loss         the loss of total pressure over the inlet dynamic pressure, ω
"""

from dataclasses import dataclass

import numpy as np

from surrobench.core.types import Array


@dataclass(frozen=True, eq=False)
class Cascade:
    """Cascades, each at one operating point. The design angles are taken at its own β₁."""

    camber: Array
    solidity: Array
    inlet_angle: Array
    attack: Array

    @property
    def camber_angle(self) -> Array:
        return 4 * np.degrees(np.arctan(0.1103 * self.camber))

    @property
    def design_incidence(self) -> Array:
        sigma, beta = self.solidity, self.inlet_angle
        uncambered = beta ** (0.914 + sigma**3 / 160) / (5 + 46 * np.exp(-2.3 * sigma))
        uncambered -= 0.1 * sigma**3 * np.exp((beta - 70) / 4)
        slope = 0.025 * sigma - 0.06 - (beta / 90) ** (1 + 1.2 * sigma) / (1.5 + 0.43 * sigma)
        return uncambered + slope * self.camber_angle

    @property
    def off_design(self) -> Array:
        return self.attack - self.camber_angle / 2 - self.design_incidence

    @property
    def ideal_outlet_angle(self) -> Array:
        """β₂ of a flow that leaves along the camber line."""
        return self.inlet_angle - self.attack - self.camber_angle / 2

    def deviation(self) -> Array:
        sigma, beta, x = self.solidity, self.inlet_angle, self.inlet_angle / 100
        uncambered = 0.01 * sigma * beta
        uncambered += (0.74 * sigma**1.9 + 3 * sigma) * (beta / 90) ** (1.67 + 1.09 * sigma)
        per_camber = (0.17 - 0.0333 * x + 0.333 * x**2) / sigma ** (0.9625 - 0.17 * x - 0.85 * x**3)
        per_incidence = (1 + (sigma + 0.25 * sigma**4) * (beta / 53) ** 2.5) / np.exp(3.1 * sigma)
        return uncambered + per_camber * self.camber_angle + per_incidence * self.off_design

    def diffusion(self, deviation: Array) -> Array:
        inlet, outlet = np.radians([self.inlet_angle, self.ideal_outlet_angle + deviation])
        circulation = np.cos(inlet) ** 2 / self.solidity * (np.tan(inlet) - np.tan(outlet))
        peak = 1.12 + 0.0117 * np.abs(self.off_design) ** 1.43 + 0.61 * circulation
        return peak * np.cos(outlet) / np.cos(inlet)

    def loss(self) -> Array:
        deviation = self.deviation()
        inlet, outlet = np.radians([self.inlet_angle, self.ideal_outlet_angle + deviation])
        excess = self.diffusion(deviation) - 1
        wake = 0.004 * (1 + 3.1 * excess**2 + 0.4 * excess**8)  # momentum thickness over chord
        return 2 * wake * self.solidity / np.cos(outlet) * (np.cos(inlet) / np.cos(outlet)) ** 2

    def predicted(self) -> dict[str, Array]:
        return {"deviation": self.deviation(), "log_loss": np.log(self.loss())}


def correlations(
    camber: Array,
    solidity: Array,
    inlet_angle: Array,
    attack: Array | None = None,
    off_design: Array | float = 0.0,
) -> dict[str, Array]:
    """`deviation` and `log_loss` (ln ω), as the `model` of the surrogate `corrected`.

    Without `attack`, the incidence is `off_design` above the design incidence.
    """
    if attack is None:
        attack = off_design - Cascade(camber, solidity, inlet_angle, 0 * camber).off_design
    return Cascade(camber, solidity, inlet_angle, attack).predicted()
