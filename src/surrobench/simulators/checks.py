"""Run kept designs again, to find whether the simulator is noisy or has been edited.

A check that finds either gives the log of calls a new revision and raises `Revised`, on which the
command plans its work again.
"""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from surrobench.core.errors import SimulatorError
from surrobench.simulators import outages
from surrobench.simulators.caller import Caller
from surrobench.storage.calls import Call, key_of, new_revision

REPEATS = 2  # designs that must give the same answer twice, for the simulator to count as exact
PROBES = 3  # designs run again after a file has changed; more where that leaves a choice untried
READINGS = 3  # of each such design, if the simulator is noisy
FALSE_ALARM = 1e-5  # the chance that normal noise passes for an edit, which discards paid calls
CANDIDATES = 500


class Revised(SimulatorError):
    """What was known of the simulator has changed since the work was planned."""

    @property
    def news(self) -> str:
        return f"{str(self).partition(';')[0]}. Planning again."


def before_paying(caller: Caller, revision: str) -> None:
    """Kept calls and new ones are mixed only once a kept design has given its answer again."""
    if caller.log.unchecked or caller.log.outage:
        with outages.checking(caller.log):
            if caller.log.unchecked:
                compare(caller, 1)
    require_revision(caller, revision)


def after_paying(caller: Caller, revision: str) -> None:
    """Repeat the first successes, and try again what failed before there was one."""
    log = caller.log

    def lacks_repeats(level: Any) -> bool:
        if caller.problem.noisy or log.noisy or (done := repeated(caller, level)) >= REPEATS:
            return False
        return done < len(caller.answered(level))

    first = log.failures[0] if log.failures else None
    untried = (
        first
        and first.kind not in log.genuine
        and caller.has_success_at_level_of(first)
        and caller.may_repeat(first)
    )
    if any(map(lacks_repeats, caller.levels)) or untried:
        with outages.checking(log):
            for level in caller.levels:
                good = outages.known_good(caller, level)
                for old in islice(
                    (c for c in good if key_of(c.design) not in log.repeated), REPEATS
                ):
                    if lacks_repeats(level) and log.revision == revision:
                        _compare_exact(caller, old, edits=False)
            outages.retry_failures(caller, every_kind=False)
    require_revision(caller, revision)


def repeated(caller: Caller, level: Any) -> int:
    """How many designs at a fidelity level have given the same answer twice."""
    log = caller.log
    if level is None:
        return len(log.repeated)
    calls = (each[0] for key in list(log.repeated) if (each := log.successes.get(key)))
    return sum(caller.problem.level_of(call.design) == level for call in calls)


def require_revision(caller: Caller, revision: str) -> None:
    if caller.log.revision != revision:
        raise Revised(f"{caller.problem.name}: {caller.log.revised}; run the command again")


def compare(caller: Caller, count: int) -> None:
    """Run `count` kept designs a level again. If an answer has changed, no kept call counts."""
    log, revision = caller.log, caller.log.revision
    for old in [each for level in caller.levels for each in _probes(caller, count, level)]:
        if caller.problem.noisy or log.noisy:
            _compare_noisy(caller, old)
        else:
            _compare_exact(caller, old, edits=True)
        if log.revision != revision:
            return
    log.note("checked")


def _probes(caller: Caller, count: int, level: Any) -> list[Call]:
    """The oldest success, then those farthest from it and each other, then one for each choice."""
    good = list(outages.known_good(caller, level))
    if caller.problem.noisy:  # the more readings, the smaller the change that shows
        good.sort(key=lambda call: -len(caller.log.successes[key_of(call.design)]))
    if count == 1 or len(good) <= count:
        return good[:count]
    good = good[:: math.ceil(len(good) / CANDIDATES)]
    labels = [each.name for each in caller.problem.variables if each.unordered]
    numbers = [[v for v in call.design.values() if not isinstance(v, str)] for call in good]
    X = np.array([row[: min(map(len, numbers))] for row in numbers], dtype=float)
    X /= np.where((extent := np.ptp(X, axis=0)) > 0, extent, 1)
    chosen = [0]
    while len(chosen) < count:
        distances = np.linalg.norm(X[:, None] - X[chosen], axis=2).min(axis=1)
        chosen.append(int(distances.argmax()))
    for i, call in enumerate(good):
        if any(all(call.design.get(k) != good[j].design.get(k) for j in chosen) for k in labels):
            chosen.append(i)
    return [good[i] for i in dict.fromkeys(chosen)]


def _again(caller: Caller, old: Call) -> Call | None:
    """A new reading; None if this design failed while others succeed."""
    if not (call := caller.check(old.design)).failure:
        return call
    outages.require_working(caller, [call])
    return None


def _compare_exact(caller: Caller, old: Call, edits: bool) -> None:
    """After an edit, two new readings agree with each other. With noise they do not."""
    if not (new := _again(caller, old)):
        return
    changed = _differing(caller, old, new)
    if changed and edits:
        if not (third := _again(caller, old)):
            return
        if changed - _differing(caller, new, third):
            caller.log.note("edited", revision=new_revision())
            return
    problem = caller.problem
    # Beside objectives and constraints, a solver may report such things as its own run time.
    if changed & problem.scored or (changed and (problem.derived or not problem.scored)):
        # If it was exact, it has been edited as well.
        if repeated(caller, problem.level_of(old.design)) >= REPEATS:
            caller.log.note("edited")
        caller.log.note("noisy", revision=new_revision())
    else:
        caller.log.note("checked", designs=[old.design])


def _differing(caller: Caller, one: Call, other: Call) -> set[str]:
    """The outputs that differ by more than round-off: a millionth of their size or their range."""
    log, found = caller.log, set()
    first, second = log.outputs_of(one), log.outputs_of(other)
    others = [calls[0].outputs for calls in islice(list(log.successes.values()), CANDIDATES)]
    for name in (o.name for o in caller.outputs if o.name in first and o.name in second):
        a, b = np.asarray(first[name]), np.asarray(second[name])
        seen = np.array([each[name] for each in others if name in each] or [0.0])
        size = np.abs(a).max(initial=0)
        limit = 1e-6 * min(size, 10 * np.ptp(seen) or size) + 1e-12 * np.median(np.abs(seen))
        if a.shape != b.shape or np.abs(a - b).max(initial=0) > limit:
            found.add(name)
    return found


def _compare_noisy(caller: Caller, old: Call) -> None:
    """Student's t-test of a design's new readings against its kept ones, output by output."""
    from scipy.special import stdtrit

    log = caller.log
    kept = list(log.successes[key_of(old.design)])
    others = [calls for calls in log.successes.values() if len(calls) > 1 and calls[0] is not old]
    if not (new := [call for _ in range(READINGS) if (call := _again(caller, old))]):
        return
    for name in (o.name for o in caller.outputs if o.name in old.outputs):
        before, after, *rest = (_values(calls, name) for calls in (kept, new, *others))
        own, _ = _pooled_variance([before, after])
        pooled, freedom = _pooled_variance([before, after, *rest])
        error = math.sqrt(max(own, pooled) * (1 / len(before) + 1 / len(after)))
        limit = -stdtrit(freedom, FALSE_ALARM / 2) * error + 1e-6 * abs(before[0])
        if abs(np.median(after) - np.median(before)) > limit:
            log.note("edited", revision=new_revision())
            return


def _values(calls: Sequence[Call], name: str) -> list[float]:
    return [each.outputs[name] for each in calls if name in each.outputs]


def _pooled_variance(groups: Sequence[Sequence[float]]) -> tuple[float, int]:
    """Within the groups, with its degrees of freedom."""
    freedom = sum(len(each) - 1 for each in groups if each)
    squares = sum(len(each) * np.var(each) for each in groups if each)
    return float(squares) / max(freedom, 1), freedom
