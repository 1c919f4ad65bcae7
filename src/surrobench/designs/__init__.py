"""Designs of experiments.

A design is a function of `(size, dimension, rng)` that returns points in the unit cube. One whose
size follows from the dimension takes `size` as a wish at most. `adaptive` needs the outputs, so an
accuracy study carries it out itself.
"""

from surrobench.core.registry import Registry

DESIGNS = Registry("design", __name__, {
    "lhs": ("space_filling:latin_hypercube", "Latin hypercube"),
    "sobol": ("space_filling:sobol", "Scrambled Sobol' sequence"),
    "monte-carlo": ("space_filling:monte_carlo", "Independent uniform points"),
    "adaptive": ("adaptive:adaptive", "Accuracy studies: each call where it most improves the surrogate"),
    "factorial": ("orthogonal:factorial", "Every combination of levels"),
    "fractional": ("orthogonal:fractional", "Two-level fractional factorial"),
    "plackett-burman": ("orthogonal:plackett_burman", "Two levels, main effects only"),
    "taguchi": ("orthogonal:taguchi", "Taguchi's orthogonal arrays"),
    "ccd": ("response_surface:inscribed_ccd", "Central composite, inscribed and rotatable"),
    "ccd-face-centred": ("response_surface:face_centred_ccd", "Central composite that fills the box"),
    "box-behnken": ("response_surface:box_behnken", "Three levels, no corners"),
    "koshal": ("response_surface:koshal", "One point a coefficient of a plane or a quadratic"),
    "d-optimal": ("d_optimal:d_optimal", "The points that best determine a plane or a quadratic"),
})  # fmt: skip
