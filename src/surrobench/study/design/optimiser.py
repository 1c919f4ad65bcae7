"""Ask for designs and tell their results, for those who run the solver themselves."""

from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from surrobench.core.archive import Archive
from surrobench.core.errors import InputError, Unsuitable
from surrobench.strategies.model_based.loop import ModelBased
from surrobench.study.case import case_of
from surrobench.study.design.best import recommended
from surrobench.study.design.plan import Request, plan_run, strategy_of
from surrobench.study.entry import parse_entry
from surrobench.study.suggest import MAX_DESIGNS, Table, finished_and_running


class Optimiser:
    """Chooses designs, and learns from results that come in any order. It makes no call itself.

    Parameters
    ----------
    problem : A name, a problem file, a dict of `name` and options, or a `Problem`. It needs no
        simulator.
    strategy : A model-based one, as in a study. By default `auto`.
    surrogate : By default the strategy's own.
    seed : The same seed and the same steps give the same designs.
    budget : The calls planned in all, by which some strategies pace themselves. It is no limit.
        By default 10 a variable, and at least 20.

    Attributes
    ----------
    front : The best feasible design so far, or the front. With noise, by the model's estimates.

    Examples
    --------
    >>> optimiser = Optimiser("branin")
    >>> designs = optimiser.ask(4)
    >>> optimiser.tell(designs.assign(f=[3.1, 20.5, 7.2, 0.9]))
    """

    def __init__(
        self,
        problem: Any,
        strategy: Any = None,
        *,
        surrogate: Any = None,
        seed: int = 0,
        budget: int | None = None,
    ) -> None:
        case = case_of(parse_entry("problem", problem))
        self.problem = case.problem()
        if budget is None:
            features = self.problem.space.features(np.zeros((1, self.problem.space.dimension)))
            budget = max(10 * features.shape[1], 20)
        request = Request(budget=budget, strategy=strategy, surrogate=surrogate, seed=seed)
        run = plan_run(case, request)
        if not isinstance(loop := strategy_of(run), ModelBased):
            raise InputError(
                f"Optimiser needs a model-based strategy such as 'auto'; {run.labels['method']} "
                "runs only through optimise or a study"
            )
        self._search = loop.search(Archive(self.problem, run.calls, seed), open_ended=True)

    def ask(self, n: int = 1) -> pd.DataFrame:
        """New designs, which allow for those that were asked for and not yet told.

        Parameters
        ----------
        n : How many, up to 1,000.

        Returns
        -------
        A row a design and a column a variable, in the user's units; fewer rows if no more are left.
        """
        if not (isinstance(n, int | np.integer) and 1 <= n <= MAX_DESIGNS):
            raise InputError(f"n = {n!r}: give a whole number from 1 to {MAX_DESIGNS}")
        with threadpool_limits(1):  # the same designs on any number of cores
            try:
                return pd.DataFrame(self._search.ask(n).designs)
            except Unsuitable as error:
                raise InputError(f"the surrogate cannot be fitted: {error}") from None

    def tell(self, results: Table) -> None:
        """Learn from results, which need not have been asked for.

        Parameters
        ----------
        results : A DataFrame, a table's file or a results folder, with a column for each variable,
            objective and constraint. A row has failed if it has no outputs, a penalty value or a
            reason in `failure`.
        """
        if isinstance(results, pd.Series | dict):
            one_row = not any(map(np.ndim, dict(results).values()))
            results = pd.DataFrame([results] if one_row else results)
        finished, blank = finished_and_running(self.problem, results)
        self._search.tell(finished)
        self._search.tell(blank)

    @property
    def front(self) -> pd.DataFrame:
        """The best feasible design so far, or the front. With noise, by the model's estimates."""
        archive, problem = self._search.archive, self.problem
        history = archive.history
        rows = (found := recommended(history)).rows
        F = found.estimates[rows]
        outputs = {name: values[rows] for name, values in history.outputs.items()}
        outputs |= {o.name: F[:, j] * problem.signs[j] for j, o in enumerate(problem.objectives)}
        known = {name: values for name, values in outputs.items() if not np.isnan(values).all()}
        return pd.DataFrame(archive.decode(history.X[rows]) | (known if len(rows) else outputs))
