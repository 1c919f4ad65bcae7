"""How near each run's best design is to the parameters that made the measurements."""

import pandas as pd

from surrobench.report.table import Table

TRUE = pd.Series({"mass": 12, "stiffness": 48_000, "damping": 380})


def blocks(studies):
    best = studies["study"].fronts.set_index("method")
    error = 100 * (best[TRUE.index] / TRUE - 1).abs().max(axis=1)
    frame = error.groupby("method").agg(median="median", worst="max").sort_values("median")
    caption = "The largest of the three relative errors of a run's best design, over seeds."
    yield Table("errors", "Error in the parameters (%)", caption, frame.reset_index(), digits=2)
