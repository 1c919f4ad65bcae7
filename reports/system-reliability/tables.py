"""All three probabilities at the design that is best for each one."""

from surrobench.report.table import Table

GOALS = {"system": "p_system", "yield alone": "p_yield", "deflection alone": "p_deflection"}


def blocks(studies):
    tried = studies["study"].evaluations
    best = [tried.loc[tried["problem"] == name, goal].idxmin() for name, goal in GOALS.items()]
    frame = tried.loc[best, ["problem", "aspect", "p_yield", "p_deflection", "p_system"]]
    frame["system's gain (%)"] = 100 * (1 - frame["p_system"].iloc[0] / frame["p_system"])
    caption = "The best design of all runs. The gain is that of minimising p_system instead."
    frame = frame.rename(columns={"problem": "minimised"})
    yield Table("optima", "Failure probabilities", caption, frame, {"p_system": "min"})
