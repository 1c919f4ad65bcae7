"""Evaluate a table of designs, keeping each call and handing rows over as they finish."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd

from surrobench.core.types import Columns
from surrobench.simulators.kept import kept_calls
from surrobench.storage.calls import Call
from surrobench.study.case import Case
from surrobench.tabular.columns import with_outputs

PAUSE_SECONDS = 0.1  # rows that finish sooner after the last are handed over together


def evaluated(
    case: Case, table: pd.DataFrame, designs: Columns, folder: Path, jobs: int
) -> Iterator[pd.DataFrame]:
    """The rows of `table`, whose variables are `designs`, with their outputs and in their order.

    After an interruption, the rows that have finished out of turn come last.
    """
    problem = case.problem()
    with kept_calls(problem, folder, jobs, ("evaluate",), case.code) as lookup:
        if lookup is None:
            yield with_outputs(problem, table, designs, problem.simulate(designs).columns())
            return
        done: dict[int, Call] = {}

        def take(rows: list[int]) -> pd.DataFrame:
            outputs = lookup.simulated([done.pop(i) for i in rows]).columns()
            own = {name: values[rows] for name, values in designs.items()}
            return with_outputs(problem, table.iloc[rows], own, outputs)

        first, end, last = 0, 0, 0.0
        try:
            for i, call in replace(lookup, as_asked=True).as_finished(designs):
                done[i] = call
                while end in done:
                    end += 1
                if end > first and time.monotonic() > last + PAUSE_SECONDS:
                    yield take(list(range(first, end)))
                    first, last = end, time.monotonic()
        except (KeyboardInterrupt, Exception):
            yield from [take(sorted(done))] if done else []
            raise
        yield from [take(sorted(done))] if done else []
