"""`init`."""

import json

from surrobench.cli.arguments import ProblemName

_OPTIMISATION = """\
# Save as study.toml, then: surrobench run study.toml
# "surrobench list" gives the names, and "surrobench show NAME" the options.
# An entry with options is a table: {{ name = "auto", batch = 4, label = "auto x4" }}

problems   = [{problem}]
strategies = {strategies}
# surrogates = ["gp", "rbf"]   # to run each strategy that uses a surrogate with each of these
budget     = {budget:<8} # simulator calls a run, the initial design included
seeds      = 10       # repeats of each run; fewer than 6 can never tell methods apart
"""
_ACCURACY = """\
# Save as study.toml, then: surrobench run study.toml
# "surrobench list" gives the names, and "surrobench show NAME" the options.
# With no strategies, a study measures the accuracy of surrogates on unseen points.

problems   = [{problem}]
surrogates = ["linear", "rbf", "gp"]
{sampling}"""
_SAMPLING = """\
designs    = ["lhs"]
sizes      = [12]     # training points
test_size  = 20       # unseen points
seeds      = 6        # repeats of each run; fewer than 6 can never tell methods apart
"""


def init(problem: ProblemName = "reversible-aerofoil") -> None:
    """Print a study file to start from."""
    from surrobench.study.entry import make_problem

    built, name = make_problem(problem), json.dumps(problem, ensure_ascii=False)
    if not built.objectives:
        sampling = "seeds      = 1\n" if built.splits else _SAMPLING
        print(_ACCURACY.format(problem=name, sampling=sampling), end="")
        return
    strategies = ["nsga2" if len(built.objectives) > 1 else "random", "ifr", "auto"]
    budget = min(10 * built.space.dimension + 20, 60)
    text = _OPTIMISATION.format(problem=name, strategies=json.dumps(strategies), budget=budget)
    print(text, end="")
