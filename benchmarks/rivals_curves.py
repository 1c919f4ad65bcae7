"""Run a strategy on a case, and keep its curve: the best loss after each call.

With one objective the loss is log10 of the regret, from -8 up. Outside COCO the regret is relative
to the optimum, if that is larger than 1. Under noise it is the least noise-free regret of any
design tried, as in COCO, so that a method's own way to pick its answer does not matter.

With several objectives it is minus the hypervolume, as a share of the box from the ideal point to
1.1 times the nadir. While no design is in that box, it is the distance to it.

A file has a row a run. `steps` lists "call:loss" wherever the loss falls, in units of `UNIT`.
"""

import csv
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

import moocore
import numpy as np
from rivals_sets import RIVALS, SAMO_COBRA

import surrobench as sb
from surrobench.core.oracle import Finished, Oracle

UNIT = {False: 1e-2, True: 1e-4}  # by whether there are several objectives
COLUMNS = ["problem", "run", "calls", "cpu_seconds", "versions", "unit", "steps"]


@dataclass(frozen=True)
class Curve:
    loss: np.ndarray  # (calls,), infinite until a design is feasible
    unit: float
    seconds: float  # CPU time outside the problem
    versions: str

    @property
    def several_objectives(self):
        return self.unit == UNIT[True]


@cache
def versions(method):
    """A rival's library, or for one of our methods a hash of the code that it may run."""
    if method in RIVALS:
        return " ".join(f"{each} {version(each)}" for each in (RIVALS[method], "numpy"))
    source, parts = Path(sb.__file__).parent, ("core", "designs", "strategies", "surrogates")
    files = sorted(file for part in parts for file in (source / part).rglob("*.py"))
    if (own := method.rpartition(":")[0]).endswith(".py"):
        files.append(Path(own))
    return "surrobench " + hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:10]


def run(method, strategy, case, budget):
    """The curve of one run, or None if the strategy refuses the problem."""
    problem = case.build()
    oracle = Oracle(case.as_offered(problem), budget, case.seed)
    if getattr(strategy, "refuses", lambda oracle: None)(oracle):
        return None
    with suppress(Finished):
        strategy(oracle, np.random.default_rng([case.seed, 1]))
    seconds, history = oracle.method_seconds, oracle.history
    F, scored = history.F, history.feasible & (history.conditions == history.held).all(axis=1)
    if history.noisy:
        F, G = problem.minimised(problem.simulate(problem.decode(history.X)).outputs)
        scored = (G <= 0).all(axis=1)
    unit = UNIT[F.shape[1] > 1]
    loss = _front_loss(problem, F, scored) if F.shape[1] > 1 else _log_regret(problem, F, scored)
    loss = np.minimum.accumulate(np.ceil(np.round(loss / unit, 6))) * unit
    return Curve(np.pad(loss, (0, budget - len(loss)), "edge"), unit, seconds, versions(method))


def _log_regret(problem, F, scored):
    size = 1 if problem.name.startswith("bbob") else max(abs(problem.optimum), 1)
    regret = (F[:, 0] - problem.signs[0] * problem.optimum) / size
    return np.where(scored, np.log10(np.maximum(regret, 1e-8)), np.inf)


def _front_loss(problem, F, scored):
    if problem.name in SAMO_COBRA:  # the hypervolume as a share of the one to reach
        reference, threshold, _ = SAMO_COBRA[problem.name]
        points = (F - reference) / threshold ** (1 / F.shape[1])
    else:
        if problem.ideal is None:
            front = problem.front * problem.signs
            ideal, nadir = front.min(axis=0), front.max(axis=0)
        else:
            ideal, nadir = problem.ideal * problem.signs, problem.nadir * problem.signs
        points = (F - ideal) / (1.1 * (nadir - ideal)) - 1
    loss, inside = np.full(len(F), np.inf), scored & (points < 0).all(axis=1)
    loss[scored] = np.linalg.norm(np.maximum(points[scored], 0), axis=1)
    for i in np.flatnonzero(inside):
        loss[i] = -moocore.hypervolume(points[: i + 1][inside[: i + 1]], ref=np.zeros(F.shape[1]))
    return loss


def read(file):
    """{(problem, run): Curve}"""
    curves = {}
    if file.exists():
        for row in csv.DictReader(file.read_text(encoding="utf-8").splitlines()):
            loss, unit = np.full(int(row["calls"]), np.inf), float(row["unit"])
            for step in row["steps"].split():
                call, value = map(int, step.split(":"))
                loss[call - 1 :] = value * unit
            curve = Curve(loss, unit, float(row["cpu_seconds"]), row["versions"])
            curves[row["problem"], int(row["run"])] = curve
    return curves


def write(file, curves):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.with_suffix(".part").open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, lineterminator="\n")
        writer.writerow(COLUMNS)
        for key, curve in curves.items():
            falls = np.flatnonzero(curve.loss < np.r_[np.inf, curve.loss[:-1]])
            steps = " ".join(f"{i + 1}:{round(curve.loss[i] / curve.unit)}" for i in falls)
            made = len(curve.loss), f"{curve.seconds:.3g}", curve.versions
            writer.writerow([*key, *made, curve.unit, steps])
    file.with_suffix(".part").replace(file)
