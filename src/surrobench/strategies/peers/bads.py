"""PyBADS (Acerbi and Ma 2017): mesh adaptive direct search, guided by a local Gaussian process."""

import logging
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pybads import BADS

from surrobench.core.types import Array, Generator
from surrobench.strategies.peers.peer import PROPOSALS_PER_CALL
from surrobench.strategies.peers.restarted import Restarted, Search


@dataclass(frozen=True, kw_only=True)
class Bads(Restarted):
    """PyBADS at its defaults, from the centre of the box, with random restarts.

    It is told whether there is noise, and every result so far. Integers are rounded for it. Its
    constraints must be free to evaluate, which a simulator's are not.
    """

    requires: ClassVar[dict[str, str]] = {"pybads": "1.5"}

    several_objectives = False
    takes_constraints = False

    def search(self, evaluate: Search, start: Array, rng: Generator) -> None:
        oracle = evaluate.oracle
        known = oracle.history.at_case()
        X, y = known.X[~known.failed].clip(0, 1), known.F[~known.failed, 0]
        if not oracle.noisy:  # it refuses two values for one design
            X, first = np.unique(X, axis=0, return_index=True)
            y = y[first]
        calls = oracle.remaining * (1 if oracle.space.continuous.all() else PROPOSALS_PER_CALL)
        options = {
            "max_fun_evals": calls,
            "uncertainty_handling": oracle.noisy,
            "noise_final_samples": 0,  # they would only refine the value that it reports
            "random_seed": rng,
            "display": "off",
            "show_tips": False,
        }
        box = np.zeros(oracle.dimension), np.ones(oracle.dimension)
        silent = logging.NullHandler()  # without a handler, it sends all logging to standard output
        logging.root.addHandler(silent)
        try:
            BADS(
                lambda x: float(evaluate(x)[0]),
                start,
                *box,
                *box,
                options=options,
                precomputed_evaluations=(X, y) if len(X) else None,
            ).optimize()
        finally:
            logging.root.removeHandler(silent)
