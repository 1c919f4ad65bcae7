"""Check what a solver returned for one design."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from surrobench.core.definition import Output
from surrobench.processes.program import CallFailed


class Timed(NamedTuple):
    """An answer with its own duration, which leaves out the time to start a process."""

    answer: Any
    seconds: float


def checked(answer: Any, outputs: Sequence[Output]) -> dict[str, Any]:
    """Each of `outputs` as a float or an array, or else `CallFailed`.

    Other numbers in the answer come along, so that declaring one later costs no new call.
    """
    if isinstance(answer, float | int | np.number) and len(outputs) == 1:
        answer = {outputs[0].name: answer}
    if not isinstance(answer, Mapping):
        raise CallFailed(f"no output: expected names with values, got {answer!r:.60}")
    if reason := answer.get("failure"):
        raise CallFailed(reason if isinstance(reason, str) else f"failure: {reason!r}")
    extra = {
        name: float(value)
        for name, value in answer.items()
        if isinstance(name, str) and isinstance(value, float | int) and abs(value) < 1e308
    }
    return extra | {each.name: _value(answer, each) for each in outputs}


def _value(answer: Mapping[str, Any], output: Output) -> Any:
    if output.name not in answer:
        raise CallFailed(f"no output: {output.name!r} is not among {list(answer)}")
    given = answer[output.name]
    if isinstance(given, float) and math.isfinite(given) and not output.shape:
        return float(given)
    values = np.array(None)
    with suppress(ValueError, TypeError):
        values = np.asarray(given)
    if values.dtype.kind not in "biuf":
        raise CallFailed(f"not a number: {output.name} = {given!r:.60}")
    if values.shape != output.shape and (output.shape or values.size != 1):
        raise CallFailed(f"wrong shape: {output.name} is {values.shape}, not {output.shape}")
    if not np.isfinite(values).all():
        raise CallFailed(f"not finite: {output.name} = {values[~np.isfinite(values)][0]}")
    return values.astype(float) if output.shape else float(values.item())
