"""`co-kriging` against SMT's MFK and against `gp` on the costly points alone.

    python benchmarks/co_kriging.py [--seeds 0 5]

Each pair has 3d + 2 costly points among 15d cheap ones, for d inputs. The points are nested, as MFK
needs. The error is the RMSE at 1,000 random points over the output's deviation, and its geometric
mean over the seeds. Coverage is that of the mean ± 1.96 deviations.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from scipy.stats import qmc

from surrobench.surrogates.make import make_surrogate


def forrester(X):
    x = X[:, 0]
    y = (6 * x - 2) ** 2 * np.sin(12 * x - 4)
    return y / 2 + 10 * x - 10, y


def currin(X):
    """The cheap level is a local mean."""

    def f(a, b):
        ratio = np.polyval([2300, 1900, 2092, 60], a) / np.polyval([100, 500, 4, 20], a)
        return (1 - np.exp(-0.5 / np.maximum(b, 1e-9))) * ratio

    a, b = X.T
    return sum(f(a + i, b + j) for i in (-0.05, 0.05) for j in (-0.05, 0.05)) / 4, f(a, b)


def branin(X):
    """The cheap level has another valley and a tilt."""
    a, b = 15 * X[:, 0] - 5, 15 * X[:, 1]

    def f(bend):
        return (b - bend * a**2 + 5 * a / np.pi - 6) ** 2 + 9.6 * np.cos(a) + 10

    return f(0.11) + 2 * a, f(0.1292)


def hartmann(X):
    """The cheap level has wells of other depths."""
    A = np.array([[3, 10, 30], [0.1, 10, 35], [3, 10, 30], [0.1, 10, 35]])
    P = np.array([[3689, 1170, 2673], [4699, 4387, 7470], [1091, 8732, 5547], [381, 5743, 8828]])
    wells = -np.exp(-(A * (X[:, None] - P / 1e4) ** 2).sum(axis=2))
    return wells @ [1.3, 0.9, 2.7, 3.5], wells @ [1, 1.2, 3, 3.2]


def park(X):
    a, b, c, d = np.maximum(X, 1e-6).T
    y = a / 2 * (np.sqrt(1 + (b + c**2) * d / a**2) - 1) + (a + 3 * d) * np.exp(1 + np.sin(c))
    return (1 + np.sin(a) / 10) * y - 2 * a + b**2 + c**2 + 0.5, y


def borehole(X):
    low = np.array([0.05, 100, 63070, 990, 63.1, 700, 1120, 9855])
    high = np.array([0.15, 50000, 115600, 1110, 116, 820, 1680, 12045])
    rw, r, Tu, Hu, Tl, Hl, L, Kw = (low + X * (high - low)).T
    ln = np.log(r / rw)
    rest = 2 * L * Tu / (ln * rw**2 * Kw) + Tu / Tl
    return 5 * Tu * (Hu - Hl) / (ln * (1.5 + rest)), 2 * np.pi * Tu * (Hu - Hl) / (ln * (1 + rest))


def curved(X):
    """The costly level is no linear function of the cheap one."""
    f = np.sin(7 * X[:, 0]) * np.cos(4 * X[:, 1])
    return f, np.exp(1.5 * f) + X[:, 0]


def unrelated(X):
    return np.sin(9 * X[:, 0] * X[:, 1]) + np.cos(5 * X[:, 1]), branin(X)[1]


def misleading(X):
    """The cheap level has the wells in the wrong places."""
    return hartmann(X[:, ::-1])[1], hartmann(X)[1]


PAIRS = {
    forrester: 1, currin: 2, branin: 2, hartmann: 3, park: 4, borehole: 8, curved: 2,
    unrelated: 2, misleading: 3,
}  # fmt: skip


def gp(cheap, X, y, unseen):
    return make_surrogate("gp").fit(X, y).predict(unseen, return_std=True)


def co_kriging(cheap, X, y, unseen):
    return make_surrogate("co-kriging", cheaper=[cheap]).fit(X, y).predict(unseen, return_std=True)


def mfk(cheap, X, y, unseen):
    from smt.applications.mfk import MFK

    model = MFK(print_global=False)
    model.set_training_values(*cheap, name=0)
    model.set_training_values(X, y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.train()
    return model.predict_values(unseen).ravel(), np.sqrt(model.predict_variances(unseen).ravel())


def measure(methods, seeds):
    rows = []
    for pair, d in PAIRS.items():
        for seed in seeds:
            rng = np.random.default_rng(seed)
            X, unseen = qmc.Halton(d, rng=rng).random(15 * d), rng.random((1000, d))
            (f, y), truth, n = pair(X), pair(unseen)[1], 3 * d + 2
            for method in methods:
                start = time.process_time()
                mean, std = method((X, f), X[:n], y[:n], unseen)
                rows.append({
                    "pair": pair.__name__, "method": method.__name__,
                    "error": np.log(np.sqrt(np.mean((mean - truth) ** 2)) / truth.std()),
                    "coverage": np.mean(np.abs(mean - truth) <= 1.96 * std),
                    "seconds": time.process_time() - start,
                })  # fmt: skip
    frame = pd.DataFrame(rows)
    table = np.exp(frame.pivot_table("error", "pair", "method", sort=False))
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    table.loc["coverage"] = frame.groupby("method")["coverage"].mean()
    table.loc["CPU seconds, median"] = frame.groupby("method")["seconds"].median()
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=[0, 5], metavar=("FROM", "BELOW"))
    seeds = range(*parser.parse_args().seeds)
    print(measure([gp, mfk, co_kriging], seeds).to_string(float_format="{:.3g}".format))
