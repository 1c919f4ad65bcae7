"""The figures that rivals.py prints, as Markdown tables.

Quality is COCO's share of 51 targets of regret, from 1e2 down to 1e-8, or with several objectives
the hypervolume. Final quality is that after 20 calls a variable, or 60 with several objectives.

"Calls to the rival's final quality" is our calls over the rival's own, in two forms. Only calls up
to the final one count, and only runs that both methods have.

- Whole set: on the mean quality of all runs, against the rival whose mean ends highest. If our mean
  never gets there, our calls count as twice the budget.
- By problem: the geometric mean over problems, each against the rival that is best on it. The
  target is that rival's median final loss. Both methods are charged their expected running time:
  all calls spent, a run that never gets there counting its whole budget, over the number of runs
  that get there, or over a half if none does. No one rival is best everywhere, so this is stricter.

A rival with under half of the runs is compared in its own row only. Intervals are 95 % bootstrap
intervals, which resample the problems and then their runs.
"""

from collections import defaultdict

import numpy as np
from rivals_sets import ROWS, SAMO_COBRA

from surrobench.metrics.effort import calls_to_target

TARGETS = np.linspace(2, -8, 51) + 1e-9
ANY_FEASIBLE = 1e300  # the target where a rival's median run has no feasible design
STEPS = 1000  # of the budget, on which curves of different lengths are averaged
RESAMPLES = 500


def show(rows):
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [columns, ["---"] * len(columns), *([str(r.get(c, "")) for c in columns] for r in rows)]
    if rows:
        print("\n".join(f"| {' | '.join(line)} |" for line in lines), end="\n\n", flush=True)


def quality(curve):
    if curve.several_objectives:
        return np.maximum(-curve.loss, 0)
    return (curve.loss[:, None] <= TARGETS).mean(axis=1)


def quality_columns(curves):
    """Mean quality at each number of calls, where all the runs are that long."""
    columns = {}
    for each in (5, 10, 20, 50):
        calls = {case: each * case.dimension for case in curves}
        if all(calls[case] <= len(curve.loss) for case, curve in curves.items()):
            columns[f"{each}d"] = np.mean([quality(c)[calls[k] - 1] for k, c in curves.items()])
    columns["final"] = np.mean([quality(curve)[case.final - 1] for case, curve in curves.items()])
    return columns


def seconds(curves):
    return np.mean([curve.seconds for curve in curves.values()])


def show_quality(cases, methods):
    """Each method on its own runs: rows compare only where those are the same."""
    show(
        [
            {"method": method, "runs": f"{len(curves)} of {len(cases)}"}
            | {"calls": f"{np.mean([len(curve.loss) for curve in curves.values()]):.0f}"}
            | {"CPU s a run": f"{seconds(curves):.3g}"}
            | {key: f"{value:.3f}" for key, value in quality_columns(curves).items()}
            for method, curves in methods.items()
        ]
    )


class Runs:
    """Methods' runs on the same cases, ours first. A sample lists each problem's runs."""

    def __init__(self, cases, methods):
        self.loss = [np.array([m[case].loss[: case.final] for m in methods]) for case in cases]
        self.quality = np.array(
            [[_on_steps(quality(m[case])[: case.final]) for m in methods] for case in cases]
        )
        rows = defaultdict(list)
        for i, case in enumerate(cases):
            rows[case.problem].append(i)
        self.problems, self.sample = list(rows), list(rows.values())

    def whole_set(self, sample):
        """The ratio of calls, and the best rival."""
        mean = self.quality[np.concatenate(sample)].mean(axis=0)
        best = 1 + mean[1:, -1].argmax()
        ours, theirs = calls_to_target(-mean[[0, best]], 1e-12 - mean[best, -1])
        return min(ours, 2 * STEPS) / theirs, best

    def one_problem(self, rows):
        """The ratio of expected running times, the best rival, and each method's median loss."""
        loss = np.stack([self.loss[i] for i in rows], axis=1)
        finals = np.minimum(np.median(loss[..., -1], axis=1), ANY_FEASIBLE)
        calls = calls_to_target(loss, finals[1:].min() + 1e-12)
        hits = np.maximum(np.isfinite(calls).sum(axis=1), 0.5)
        times = np.minimum(calls, loss.shape[-1]).sum(axis=1) / hits
        best = 1 + np.lexsort((times[1:], finals[1:]))[0]
        return times[0] / times[best], best, finals

    def ratios(self, sample):
        by_problem = geometric_mean([self.one_problem(rows)[0] for rows in sample])
        return self.whole_set(sample)[0], by_problem


def _on_steps(values):
    return np.r_[0, values][np.arange(1, STEPS + 1) * len(values) // STEPS]


def geometric_mean(values):
    return np.exp(np.log(values).mean(axis=0))


def resampled(sample, rng):
    problems = [sample[i] for i in rng.integers(len(sample), size=len(sample))]
    return [rng.choice(rows, len(rows)) for rows in problems]


def with_intervals(draws):
    """`draws` is (1 + resamples, 2), the first row being the estimates."""
    low, high = np.quantile(draws[1:], [0.025, 0.975], axis=0)
    texts = map("{:.2f} ({:.2f} to {:.2f})".format, draws[0], low, high)
    return dict(zip(("whole set", "by problem"), texts, strict=True))


def against(method, ours, rivals, each_problem=False):
    """Print our figures against each rival and the best. Returns the draws of the last."""
    rows = []
    for rival, theirs in rivals.items():
        if not (shared := [case for case in ours if case in theirs]):
            continue
        runs, both = (
            Runs(shared, [ours, theirs]),
            [{c: m[c] for c in shared} for m in (ours, theirs)],
        )
        whole, by_problem = runs.ratios(runs.sample)
        mine, other = map(quality_columns, both)
        speed = [np.mean([c.seconds / len(c.loss) for c in each.values()]) for each in both]
        rows.append(
            {f"{method} against": rival, "runs": len(shared), "whole set": f"{whole:.2f}"}
            | {"by problem": f"{by_problem:.2f}", "CPU a call": f"{speed[0] / speed[1]:.2g} times"}
            | {key: f"{mine[key]:.3f} to {other[key]:.3f}" for key in mine if key in other}
        )
    names = [name for name, theirs in rivals.items() if 2 * len(ours.keys() & theirs) >= len(ours)]
    shared = [case for case in ours if all(case in rivals[name] for name in names)]
    if not names or not shared:
        return show(rows)
    runs, rng = Runs(shared, [ours, *map(rivals.get, names)]), np.random.default_rng(0)
    samples = [runs.sample, *(resampled(runs.sample, rng) for _ in range(RESAMPLES))]
    draws = np.array([runs.ratios(sample) for sample in samples])
    best = f"the best ({names[runs.whole_set(runs.sample)[1] - 1]} on the whole set)"
    show([*rows, {f"{method} against": best, "runs": len(shared)} | with_intervals(draws)])
    if each_problem:
        found = zip(runs.problems, map(runs.one_problem, runs.sample), strict=True)
        show(
            [
                {"problem": problem, "best rival": names[best - 1], "calls": f"{ratio:.2f}"}
                | {"its median loss": f"{finals[best]:.3g}", "ours": f"{finals[0]:.3g}"}
                for problem, (ratio, best, finals) in found
            ]
        )
    return draws


def against_samo_cobra(method, ours):
    """Median calls to the published hypervolume; a run that misses counts twice its budget.

    The published medians are taken as exact, so the interval is for our runs alone.
    """
    calls, rng = defaultdict(list), np.random.default_rng(0)
    for case, curve in ours.items():
        calls[case.problem].append(min(calls_to_target(curve.loss, -1 + 1e-9), 2 * case.final))
    show(
        [
            {"problem": name, "SAMO-COBRA": SAMO_COBRA[name][2], method: f"{np.median(each):g}"}
            | {"runs": " ".join(f"{run:g}" for run in sorted(each))}
            for name, each in calls.items()
        ]
    )
    ratios = [
        np.median([each, *rng.choice(each, (RESAMPLES, len(each)))], axis=1) / SAMO_COBRA[name][2]
        for name, each in calls.items()
    ]
    return np.column_stack([geometric_mean(ratios)] * 2)


def show_rows(method, draws):
    """The geometric mean over the sets of each row."""
    rows = []
    for row, names in ROWS.items():
        if found := [name for name in names if draws.get(name) is not None]:
            mean = geometric_mean([draws[name] for name in found])
            rows.append({"row": row, "sets": ", ".join(found)} | with_intervals(mean))
    if rows:
        print(f"## Calls of {method} to the best rival's final quality\n")
        show(rows)
