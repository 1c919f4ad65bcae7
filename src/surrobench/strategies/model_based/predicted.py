"""Searching on the surrogates as if they were the simulator."""

import math

import numpy as np

from surrobench.core.history import History, Outcome
from surrobench.core.types import Array, Generator
from surrobench.designs.legal import legal_design
from surrobench.designs.space_filling import latin_hypercube
from surrobench.strategies.evolution import best
from surrobench.strategies.model_based.models import Models


def predict_outcome(models: Models, X: Array) -> Outcome:
    """What the models expect of `X`."""
    return Outcome(X, models.predict(X), predict_constraints(models, X))


def predict_constraints(models: Models, X: Array) -> Array:
    """The predicted G, and one more constraint which says that an answer is likely."""
    return np.column_stack([models.constraints(X), math.log(0.5) - models.log_success(X)])


def first_generation(history: History, size: int, rng: Generator) -> Array:
    """The best `size` true designs, and a Latin hypercube of as many if there are too few.

    With the stream of the initial design, that is the first generation of `nsga2`.
    """
    X = best(history, size).X
    if len(X) < size:
        X = np.vstack([X, legal_design(latin_hypercube, size, history.space, rng)])
    return history.space.snap(X)
