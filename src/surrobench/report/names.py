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
    """Such as "branin", or "branin: f, lhs, 20 points"."""
    return ": ".join(filter(None, [contest.problem, subtitle(contest)]))


def subtitle(contest: Contest) -> str:
    """What sets a comparison of surrogates apart from the others on its problem."""
    words = {"output": "{}", "design": "{}", "size": "{} points"}
    return ", ".join(words[k].format(v) for k, v in contest.labels.items() if k in words)


def direction(contest: Contest) -> str:
    return "higher is better" if contest.higher_is_better else "lower is better"


def settings(values: Mapping[str, Any], digits: int = 10) -> str:
    return ", ".join(
        f"{k} = {v:.{digits}g}" if isinstance(v, float) else f"{k} = {v}" for k, v in values.items()
    )


def listed(names: Sequence[str], most: int = 6) -> str:
    """a, b and c; a long list ends with how many more there are."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    comma = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [comma.join(names[:-1]), *names[-1:]]))
