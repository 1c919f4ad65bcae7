"""Calls to calibrate a model: `auto` against `ei` and against SciPy's `least_squares`.

    python benchmarks/calibration.py [--tuning] [--seeds N] [STRATEGY...]

A run is done when its misfit is 1e-4 of that at the centre of the box, where `auto` and
`least-squares` start. Each seed draws other true parameters, from the middle 80 % of each range.
A run that is not done after 15 calls a variable counts as that many, which flatters its method.
`auto` was tuned on the `--tuning` models, whose seeds start at 1000.
"""

import argparse
import runpy
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import expm

import surrobench as sb
from surrobench.core.oracle import Finished, Oracle
from surrobench.strategies import STRATEGIES

MOUNT = runpy.run_path(Path(__file__).parents[1] / "problems/calibration/mount.py")["response"]
T = np.linspace(0.05, 1, 20)
NAMES = ["auto", "auto on the sum", "ei", "least-squares", "dogbox"]  # the last is an option of it
GAIN, CALLS_PER_VARIABLE = 1e-4, 15


def decay(a, b, fast, slow):
    return a * np.exp(-fast * T) + b * np.exp(-slow * T)


def peak(height, centre, width, floor):
    return floor + height * np.exp(-(((T - centre) / width) ** 2))


def hardening(yield_stress, modulus, exponent):
    return yield_stress + modulus * T**exponent


def ringing(amplitude, damping, frequency, phase, drift):
    return amplitude * np.exp(-damping * T) * np.sin(frequency * T + phase) + drift * T


def heated_chain(*p):
    """Four heat capacities in a row, each with a conductance to the one before."""
    A = stiffness(p[4:]) / np.array(p[:4])[:, None]
    return np.concatenate([expm(-A * t) @ [1, 0, 0, 2] for t in (0.2, 0.6, 1.5, 4)])


def stiffness(springs):
    stretch = np.eye(len(springs)) - np.eye(len(springs), k=-1)
    return stretch.T @ np.diag(springs) @ stretch


def mount(mass, stiffness, damping):
    return np.array(list(MOUNT(mass, stiffness, damping).values()))


def spill(mass, diffusion, place, delay):
    """Two releases of a pollutant into a channel, read at three places and four times."""
    s, t = np.meshgrid([0, 1, 2.5], [15, 30, 45, 60])

    def cloud(s, t):
        return mass / np.sqrt(diffusion * t) * np.exp(-(s**2) / (4 * diffusion * t))

    return (cloud(s, t) + (t > delay) * cloud(s - place, np.abs(t - delay))).ravel()


def drug(absorption, clearance, outward, inward, volume):
    """The concentration in the blood, by two compartments."""
    A = [[-absorption, 0, 0], [absorption, -clearance - outward, inward], [0, outward, -inward]]
    return np.array([expm(np.multiply(A, t))[1, 0] / volume for t in 0.2 * 1.5 ** np.arange(12)])


def impedance(series, r1, c1, r2, c2, diffusion):
    """Of a battery: two RC pairs and a Warburg element."""
    s = 1j * np.geomspace(0.01, 1000, 15)
    z = series + r1 / (1 + s * r1 * c1) + r2 / (1 + s * r2 * c2) + diffusion / np.sqrt(s)
    return np.r_[z.real, z.imag]


def building(*springs):
    """The natural frequencies of ten storeys, and their first mode."""
    values, modes = np.linalg.eigh(stiffness(springs))
    return np.r_[np.sqrt(values), np.abs(modes[:, 0])]


# The range of each parameter, which is searched on a log scale.
TUNING = {
    decay: [(0.5, 5), (0.5, 5), (5, 30), (0.3, 3)],
    peak: [(1, 5), (0.25, 0.8), (0.1, 0.4), (0.1, 1)],
    hardening: [(100, 500), (200, 1500), (0.1, 0.9)],
    ringing: [(1, 3), (0.5, 4), (7, 12), (0.3, 1.5), (0.2, 2)],
    heated_chain: [(0.4, 2.5)] * 8,
}
REPORTED = {
    mount: [(5, 30), (2e4, 1.5e5), (150, 1500)],
    spill: [(7, 13), (0.02, 0.12), (0.5, 3), (31, 40)],
    drug: [(0.5, 4), (0.1, 1), (0.1, 1), (0.05, 0.5), (5, 30)],
    impedance: [(0.3, 3), (0.5, 3), (0.005, 0.05), (0.5, 3), (0.3, 3), (0.05, 0.5)],
    building: [(0.5, 2)] * 10,
}


def calibration(model, ranges, seed):
    low, high = np.transpose(ranges)
    target = model(*low * (high / low) ** np.random.default_rng(seed).uniform(0.1, 0.9, len(low)))
    return sb.Problem(
        model.__name__,
        tuple(sb.Variable(f"p{j}", *each, scale="log") for j, each in enumerate(ranges)),
        (sb.Output("misfit", "min"), sb.Output("response", shape=target.shape)),
        lambda v: {"response": np.array([model(*row) for row in zip(*v.values(), strict=True)])},
        derived={"misfit": sb.Match({"response": target})},
    )


def calls(name, problem, seed):
    """The calls to the goal, and whether it was reached."""
    centre = problem.decode(np.full((1, problem.space.dimension), 0.5))
    goal, misfits = GAIN * problem.simulate(centre).outputs["misfit"][0], []

    def record(batch):
        misfits.extend(batch["outputs"]["misfit"])
        if min(misfits) <= goal:
            raise Finished("reached")

    if name == "auto on the sum":
        match = problem.derived["misfit"]
        name, problem = "auto", replace(problem, derived={"misfit": lambda v: match(v)})
    options = {"method": "dogbox"} if name == "dogbox" else {}
    strategy = STRATEGIES.load("least-squares" if options else name)(**options)
    budget = CALLS_PER_VARIABLE * problem.space.dimension
    with suppress(Finished):
        oracle = Oracle(problem, budget, seed, record=record)
        strategy(oracle, np.random.default_rng([seed, 1]))
    reached = np.flatnonzero(np.array(misfits) <= goal)
    return (reached[0] + 1, True) if len(reached) else (budget, False)


def measure(models, names, seeds):
    rows = []
    for model, ranges in models.items():
        for seed in seeds:
            for name in names:
                start = time.process_time()
                found = calls(name, calibration(model, ranges, seed), seed)
                rows.append((model.__name__, name, *found, time.process_time() - start))
    frame = pd.DataFrame(rows, columns=["model", "strategy", "calls", "done", "seconds"])
    table = frame.pivot_table("calls", "model", "strategy", "median", sort=False)
    by_strategy = frame.groupby("strategy")
    table.loc["geometric mean of all runs"] = by_strategy["calls"].agg(
        lambda each: np.exp(np.log(each).mean())
    )
    table.loc["share done"] = by_strategy["done"].mean()
    table.loc["CPU seconds a call"] = by_strategy["seconds"].sum() / by_strategy["calls"].sum()
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--seeds", type=int, default=10)
    given = parser.parse_args()
    seeds = np.arange(given.seeds) + 1000 * given.tuning
    table = measure(TUNING if given.tuning else REPORTED, given.names, seeds.tolist())
    print(table.to_string(float_format="{:.3g}".format))
