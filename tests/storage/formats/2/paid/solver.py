from pathlib import Path


def simulate(x, n, mesh):
    with Path(__file__).with_name("paid.log").open("a") as log:
        log.write(f"{x} {n} {mesh}\n")
    if x > 0.8:
        return {"failure": "no mesh"}
    return {"y": (x - 0.3) ** 2 + n - (mesh == "coarse"), "g": x, "history": [x, 2 * x]}


def both_levels(oracle, rng):
    while True:
        oracle.evaluate(point := rng.random(2), level="coarse")
        oracle.evaluate(point)
