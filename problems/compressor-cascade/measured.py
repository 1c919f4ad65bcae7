"""How much of the correlations' error does a surrogate remove, on cascades that it has not seen?"""

import argparse
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import surrobench as sb
from surrobench.problems.cascade.correlations import correlations
from surrobench.problems.cascade.measurements import inputs, read_measurements
from surrobench.surrogates.folds import random_folds
from surrobench.surrogates.held_out import held_out
from surrobench.tabular.export import to_csv

SURROGATES = ("quadratic", "svr", "mlp", "ann", "ga-rbf", "kriging", "gp")
# What `chosen` picks among: the fourth input, the surrogate, and the correlations' factor.
CANDIDATES = list(product(("attack", "off_design"), ("gp", "kriging"), (0, 1)))


def features(measured, angle):
    return np.column_stack([*inputs(measured.points, angle).values()])


def errors_of(measured, output, angle, names):
    """Held-out errors of each surrogate alone and added to the correlations, and of `corrected`."""
    X, y, folds = features(measured, angle), measured.outputs[output], measured.folds()
    rest, columns = y - measured.points.predicted()[output], inputs(measured.points, angle)

    def model(X):
        return correlations(**dict(zip(columns, X.T, strict=True)))[output]

    tasks = {name: (sb.surrogate(name), y) for name in names}
    tasks |= {f"correlations + {name}": (sb.surrogate(name), rest) for name in names}
    tasks["corrected"] = sb.surrogate("corrected", model=model), y
    return {label: held_out(each, X, values, folds)[0] for label, (each, values) in tasks.items()}


def chosen(measured, output):
    """Held-out errors by nested cross-validation: the training cascades alone pick a candidate."""
    y, predicted = measured.outputs[output], measured.points.predicted()[output]
    tasks = [
        (sb.surrogate(name), features(measured, angle), y - k * predicted)
        for angle, name, k in CANDIDATES
    ]
    errors = np.empty(len(y))
    for train, test in measured.folds():
        inner = random_folds(np.unique(measured.cascades[train], return_inverse=True)[1], count=5)
        squares = [
            np.sum(held_out(m, X[train], rest[train], inner)[0] ** 2) for m, X, rest in tasks
        ]
        errors[test] = held_out(*tasks[np.argmin(squares)], [(train, test)])[0][test]
    return errors


def removed(errors, plain, cascades):
    """The RMSE, the percentage of `plain`'s RMSE that is gone, and that one's 95 % interval.

    The interval is a bootstrap over whole cascades.
    """
    squares = np.array([np.bincount(cascades, each**2) for each in (errors, plain)])
    count = squares.shape[1]
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), 10_000)
    ours, theirs = squares @ np.vstack([np.ones(count), draws]).T
    share = 100 * (1 - np.sqrt(ours / theirs))
    low, high = np.percentile(share[1:], [2.5, 97.5])
    return {"rmse": np.sqrt(np.mean(errors**2)), "removed": share[0], "low": low, "high": high}


def compare(table, surrogates=SURROGATES):
    """A row for each output, fourth input and method."""
    measured = read_measurements(table)
    plain = {k: measured.outputs[k] - v for k, v in measured.points.predicted().items()}
    errors = {(output, "attack", "correlations"): plain[output] for output in plain}
    for angle, names in {"attack": surrogates, "off_design": ("kriging", "gp")}.items():
        for output in plain:
            found = errors_of(measured, output, angle, names)
            errors |= {(output, angle, method): each for method, each in found.items()}
    errors |= {(output, "either", "chosen"): chosen(measured, output) for output in plain}
    return pd.DataFrame([
        {"output": output, "angle": angle, "method": method}
        | removed(each, plain[output], measured.cascades)
        for (output, angle, method), each in errors.items()
    ]).round(4)  # fmt: skip


def main(words=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "table", type=Path, help="with the columns camber, solidity, inlet_angle, attack, cl, cd"
    )
    parser.add_argument("--surrogates", default=",".join(SURROGATES), help="names, with commas")
    given = parser.parse_args(words)
    try:
        frame = compare(given.table, given.surrogates.split(","))
    except sb.InputError as error:
        parser.error(str(error))
    print(to_csv(frame), end="")


if __name__ == "__main__":
    main()
