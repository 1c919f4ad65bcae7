"""Each call adds a line to paid.log."""

import random
from pathlib import Path


def note(*design):
    with Path(__file__).with_name("paid.log").open("a") as log:
        print(*design, file=log)


def exact(x):
    note("exact", x)
    return {"y": (x - 0.3) ** 2} if x < 0.7 else {"failure": "no mesh"}


def noisy(x):
    note("noisy", x)
    return {"y": x + random.SystemRandom().gauss(0, 0.01)}


def batched(designs):
    for x in designs["x"].tolist():
        note("batched", x)
    return {"y": designs["x"] ** 2}


def problem():
    import surrobench as sb

    return sb.Problem("batched", [sb.Variable("x")], [sb.Output("y", "min")], batched)
