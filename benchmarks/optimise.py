"""Measure `surrobench optimise`: python benchmarks/optimise.py busy | killed | parallel | stopping

docs/optimise.md gives the figures and says what each part does.
"""

import heapq
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

import surrobench as sb
from surrobench.core.archive import Archive
from surrobench.metrics.pareto import front_of, hypervolume
from surrobench.strategies.auto.strategy import Auto
from surrobench.strategies.model_based.ask_tell import AskTell
from surrobench.study.design.stopping import GAIN, Advice

PROBLEM = """
command = ["{python}", "-SE", "{here}/solver.py", "{input}", "{output}", "LOG"]
[variables]
a = { low = -2, high = 2 }
b = { low = -2, high = 2 }
c = { low = -2, high = 2 }
d = { low = -2, high = 2 }
[objectives]
f = "min"
"""
SOLVER = """
import json, random, sys, time
start, design = time.time(), json.load(open(sys.argv[1]))
x = list(design.values())
time.sleep(random.uniform(%s, %s))
f = sum(100 * (b - a * a) ** 2 + (1 - a) ** 2 for a, b in zip(x, x[1:]))
json.dump({"f": f}, open(sys.argv[2], "w"))
open(sys.argv[3], "a").write(f"{start} {time.time()} {hash(tuple(x))}\\n")
"""


def sleeping_solver(folder, least_seconds, most_seconds):
    """(the command up to its budget, the file in which the solver notes each call that ends)."""
    (folder / "solver").mkdir()
    log, problem = folder / "calls.log", folder / "solver/valley.toml"
    problem.write_text(PROBLEM.replace("LOG", log.as_posix()))
    problem.with_name("solver.py").write_text(SOLVER % (least_seconds, most_seconds))
    words = [sys.executable, "-m", "surrobench", "optimise", problem, "--out", folder / "out"]
    return [*words, "--jobs", "4", "--budget"], log


def busy(folder):
    command, log = sleeping_solver(folder, 1, 6)
    subprocess.run([*command, "80"], check=True)
    start, end, _ = np.loadtxt(log).T
    share = np.sum(end - start) / (4 * (end.max() - start.min()))
    print(f"Four slots were {share:.1%} busy, from the first call's start to the last one's end.")


def killed(folder):
    (command, log), rng = sleeping_solver(folder, 0.2, 1.2), np.random.default_rng(0)
    log.touch()
    for _ in range(10):
        size = log.stat().st_size
        with subprocess.Popen([*command, "50"], stderr=subprocess.DEVNULL) as process:
            while log.stat().st_size == size and process.poll() is None:
                time.sleep(0.01)
            time.sleep(rng.uniform(0, 1.2))
            process.kill()
    for budget in ("50", "70"):
        subprocess.run([*command, budget], check=True)
    results, designs = sb.load(folder / "out"), np.loadtxt(log, dtype=str)[:, 2]
    print(
        f"{len(results.evaluations)} calls are listed. The solver ended {len(designs)} calls, of "
        f"{len(set(designs))} designs; {results.stored.manifest.problems['valley'].checks} were "
        "checks."
    )


def steps(problem, budget, seed, jobs=1):
    """The archive after each call of `auto`, on a simulated clock with calls of 1 to 6 s."""
    search = AskTell(Auto(), Archive(problem, budget, seed))
    rng, running, now = np.random.default_rng(seed), [], 0.0
    while True:
        while len(running) < jobs and len(asked := search.ask(1)):
            heapq.heappush(running, (now + rng.uniform(1, 6), asked.designs))
        if not running:
            return
        now, designs = heapq.heappop(running)
        search.tell(designs | problem.simulate(designs).outputs)
        yield search.archive


def share_left(problem):
    """A function of a history: its regret as a share of the range, or of the hypervolume."""
    if problem.optimum is None:
        front = problem.front * problem.signs
        ideal, extent = front.min(axis=0), np.ptp(front, axis=0)

        def volume(F):
            return hypervolume((F[front_of(F)] - ideal) / extent)

        return lambda history: 1 - volume(history.F[history.feasible]) / volume(front)
    X = np.random.default_rng(0).random((2000, problem.space.dimension))
    F, _ = problem.minimised(problem.simulate(problem.decode(X)).outputs)
    best = problem.optimum * problem.signs[0]
    return lambda h: (h.F[h.feasible].min(initial=np.inf) - best) / (np.nanmax(F) - best)


def parallel(_, seeds=range(7), calls=30):
    """Calls by which half of the runs reach the median quality of serial runs of `calls`."""
    cases = [sb.problem(name) for name in ("branin", "hartmann3", "hartmann6", "three-bar-truss")]
    for problem in [*cases, sb.problem("rosenbrock", dimension=4), sb.problem("bnh")]:
        left = share_left(problem)
        serial, four = (
            np.median([[left(a.history) for a in steps(problem, n, s, jobs)] for s in seeds], 0)
            for jobs, n in ((1, calls), (4, 2 * calls))
        )
        target = max(serial[-1], 1e-4)  # a ten-thousandth of the range counts as solved
        one, many = (np.r_[curve <= target, True].argmax() + 1 for curve in (serial, four))
        print(f"{problem.name}: {one} serial, {many} with four slots: {many / one:.2f}", flush=True)
    serial, four = share_of_targets(1, 100), share_of_targets(4, 150)
    print(f"bbob: {serial[-1]:.3f} of the targets by 100 serial calls; with four slots,", end=" ")
    print(", ".join(f"{four[calls - 1]:.3f} by {calls}" for calls in (100, 130, 150)))


def share_of_targets(jobs, calls):
    """The mean share of COCO's targets after each call, on its 24 functions of 5 variables."""
    shares = []
    for function in range(1, 25):
        problem = sb.problem("bbob", function=function, dimension=5, instance=6)
        *_, archive = steps(problem, calls, function, jobs)
        regret = np.minimum.accumulate(archive.history.F[:, 0]) - problem.optimum
        shares.append((regret[:, None] <= np.logspace(2, -8, 51)).mean(axis=1))
    return np.mean(shares, axis=0)


def stopping(_, seeds=range(10, 13)):  # the rule was tuned on seeds 0 to 2
    names = "branin hartmann3 hartmann6 goldstein-price stepped-cantilever gas-compressor bnh"
    advised = []
    for seed in seeds:
        cases = [sb.problem(name) for name in names.split()]
        cases += [sb.problem(f"zdt{k}", dimension=2) for k in (1, 2, 3, 4, 6)]
        cases += [
            sb.problem("bbob", function=f, dimension=2 + (f + seed) % 2, instance=1 + seed)
            for f in range(1, 25)
        ]
        for i, problem in enumerate(cases):
            advice, dimension = Advice(), problem.space.dimension
            for calls, archive in enumerate(steps(problem, max(80, 20 * dimension), seed), 1):
                if advice.renewed(archive, calls):
                    advised.append(left := share_left(problem)(archive.history))
                    print(f"{problem.name} ({i}), seed {seed}: stop at {calls}, {left:.2%} left")
                    break
    wrong = sum(left > GAIN for left in advised)
    print(f"Of {len(cases) * len(seeds)} runs, {len(advised)} were told to stop, {wrong} wrongly.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        parts = {each.__name__: each for each in (busy, killed, parallel, stopping)}
        parts[sys.argv[1]](Path(name))
