"""The little that a report draws of an array output, as plain lists."""

from typing import Any, NamedTuple

import numpy as np

from surrobench.core.definition import Output
from surrobench.core.layout import Layout
from surrobench.core.problem import Problem
from surrobench.core.types import Array, Columns
from surrobench.surrogates.capabilities import capabilities
from surrobench.surrogates.fields.basis import decompose
from surrobench.surrogates.fields.pod import Pod

PROBES = 4
INSTANTS = 50
VALUES = 500
NODES = 5000  # a finer mesh is drawn as this many dots
RUNS = 30


class Shown(NamedTuple):
    """Test runs. What a surrogate cannot tell is NaN."""

    true: Array
    predicted: Array
    projected: Array
    std: Array


def sample_of(
    problem: Problem,
    output: Output,
    model: Any,
    fold: tuple[Array, Columns, Array, Columns],
    shown: Shown,
) -> dict[str, Any]:
    """The first test run as `curves` or a `field`, and what the modes are like."""
    layout, (_, train, _, _) = output.layout or Layout(), fold
    run = Shown(*(each[0] for each in shown))
    y = train[output.name]
    sample: dict[str, Any] = {"unit": output.unit}
    parts = {output.name: y.reshape(len(y), -1)}
    if layout.nodes is not None:
        sample["field"] = _field(layout.nodes, layout.triangles, run)
    elif layout.instants is not None:
        instants = _spread(len(layout.instants), INSTANTS)
        y = y.reshape(len(y), len(layout.instants), -1)
        probes = {(layout.probes or range(y.shape[2]))[k]: k for k in _spread(y.shape[2], PROBES)}
        run = Shown(*(each.reshape(y.shape[1:]) for each in run))
        parts = {str(name): y[:, :, k] for name, k in probes.items()}
        sample["instants"] = _plain(layout.instants[instants])
        sample["curves"] = {str(name): _cut(run, (instants, k)) for name, k in probes.items()}
        if durations := _durations(problem, fold[0][:RUNS]):
            sample["training"] = durations | {"histories": _plain(y[:RUNS, instants, 0])}
    else:
        sample["places"] = _spread(run.true.size, VALUES).tolist()
        flat = Shown(*map(np.ravel, run))
        sample["curves"] = {output.name: _cut(flat, sample["places"])}
    sample["singular_values"] = {
        name: [_plain(decompose(Y, centre, 1).singular_values[:RUNS]) for centre in (False, True)]
        for name, Y in parts.items()
    }
    if capabilities(model).regresses_coefficients and model.shape_ == output.shape:
        sample["coefficients"] = _coefficients(model, output.name, fold)
    return sample


def _field(nodes: Array, triangles: Array | None, run: Shown) -> dict[str, Any]:
    """At the last instant."""
    kept = _spread(len(nodes), NODES)
    last = Shown(*(each.reshape(-1, len(nodes))[-1] for each in run))
    whole = triangles is not None and len(kept) == len(nodes)
    return {
        "nodes": _plain(nodes[kept]),
        "triangles": np.asarray(triangles).tolist() if whole else None,
        "true": _plain(last.true[kept]),
        "error": _plain((last.predicted - last.true)[kept]),
    }


def _durations(problem: Problem, X: Array) -> dict[str, Any]:
    for j, each in enumerate(problem.space.variables):
        if each.name == problem.transient and not each.choices:
            return {"unit": each.unit, "durations": _plain(each.decode(X[:, j]))}
    return {}


def _coefficients(
    model: Pod, name: str, fold: tuple[Array, Columns, Array, Columns]
) -> dict[str, Any]:
    """[true, predicted] of the first basis's first three coefficients, standardised."""
    count = min(len(model.bases_[0].modes), 3)
    found = {
        part: np.array([model.coefficients(y[name][:RUNS]), model.regression_.predict(X[:RUNS])])
        for part, X, y in (("training", *fold[:2]), ("test", *fold[2:]))
    }
    known = found["training"][0, :, :count]
    mean, scale = known.mean(axis=0), np.where(known.std(axis=0) > 0, known.std(axis=0), 1)
    return {part: _plain((pair[..., :count] - mean) / scale) for part, pair in found.items()}


def _spread(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def _cut(run: Shown, at: Any) -> dict[str, Any]:
    known = {name: each[at] for name, each in run._asdict().items()}
    return {name: _plain(values) for name, values in known.items() if np.isfinite(values).all()}


def _plain(values: Array) -> list[Any]:
    """To seven digits, which halves the record."""
    return np.char.mod("%.7g", values).astype(float).tolist()
