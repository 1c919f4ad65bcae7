"""A machine on an isolating mount: a mass on a spring and a damper, shaken by a force."""

import math


def response(mass, stiffness, damping):
    """The amplitude in dB re 1 µm/N, from |k − mω² + icω|⁻¹, at each tested frequency in Hz."""
    levels = {}
    for hertz in (2, 6, 9, 12, 18, 40):
        omega = 2 * math.pi * hertz
        impedance = math.hypot(stiffness - mass * omega**2, damping * omega)
        levels[f"level_{hertz}hz"] = 20 * math.log10(1e6 / impedance)
    return levels
