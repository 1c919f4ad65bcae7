"""What the terminal shows of a run while it goes."""

import sys

import numpy as np

from surrobench.core.text import one_line
from surrobench.metrics.pareto import front_of
from surrobench.study.design.search import Search
from surrobench.study.design.stopping import SETTLED
from surrobench.study.optimisation.run import spent_text
from surrobench.study.progress import time_left


class Status:
    """The search's thread calls `update`, and another thread reads `line`."""

    def __init__(self, search: Search) -> None:
        self._search, self._advised = search, search.stop_early
        self.update()

    def update(self) -> None:
        search = self._search
        self._history = search.archive.history
        if search.settled and search.archive.remaining and not self._advised:
            self._advised = True
            told = f"After {spent_text(search.archive)}, {SETTLED}. Ctrl-C stops, and keeps them."
            print(told, file=sys.stderr)

    def line(self) -> tuple[float, str]:
        search, history, problem = self._search, self._history, self._search.problem
        counted = history.at_case()
        if not len(F := counted.F[counted.feasible]):
            best = "no feasible design yet"
        elif F.shape[1] > 1:
            best = f"{len(front_of(F))} on the front"
        else:
            value = F.min() * problem.signs[0]
            best = f"best {'reading of ' * history.noisy}{problem.objectives[0].name} {value:.6g}"
        done, failed = search.archive.spent, np.sum(history.failed & (history.cost > 0))
        in_flight = len(search.in_flight) + search.submitting
        unit = "in cost" if problem.levels else "calls"
        text = f"{done:g}/{history.budget} {unit}, {in_flight} in flight, {failed} failed, {best}"
        return done, one_line(text + time_left(search.seconds_left))
