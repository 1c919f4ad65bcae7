"""What things are called in the report."""

from collections.abc import Mapping, Sequence
from typing import Any

from surrobench.results.base import Contest, Results

NAMED = 3  # rivals, or reasons, that get a sentence each; the ranking has the rest
MEASURES = {"igd_plus": "IGD+", "nrmse": "NRMSE", "rmse": "RMSE", "r2": "R²"}


def measure_of(results: Results, contest: Contest) -> str:
    """The best value of an objective goes by the objective's own name."""
    if contest.measure == "best":
        return results.stored.problem(contest.problem).objectives[0].name
    return MEASURES.get(contest.measure, contest.measure.replace("_", " "))


def title(contest: Contest) -> str:
    """The problem, then whatever else sets the contest apart: "branin, output f, size 20"."""
    rest = (f"{key} {value}" for key, value in contest.labels.items() if key != "problem")
    return ", ".join([contest.problem, *rest])


def direction(contest: Contest) -> str:
    return "higher is better" if contest.higher_is_better else "lower is better"


def settings(values: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{k} = {format(v, '.10g') if isinstance(v, float) else v}" for k, v in values.items()
    )


def listed(names: Sequence[str], most: int = 6) -> str:
    """a, b and c; a long list ends with how many more there are."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    comma = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [comma.join(names[:-1]), *names[-1:]]))
