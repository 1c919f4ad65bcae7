"""Tell a design that fails from a solver that is out of order, as when a licence server is down.

A design that once succeeded and now fails marks an outage. One is run again after each new kind of
failure, after several failures in a row, and when a command ends on a failure.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from typing import Any

from surrobench.core.errors import Interrupted
from surrobench.processes.waiting import locked
from surrobench.simulators.caller import Caller
from surrobench.storage.calls import Call, CallLog, new_revision

IN_A_ROW = 5  # failures of known kinds, after which the solver is checked
TRIES, TRIES_IF_FLAKY = 5, 20  # a solver that fails one call in three fails five in a row in 0.4 %


@contextmanager
def checking(log: CallLog) -> Iterator[None]:
    """Be the only one to check the simulator, with all that others have found."""
    with locked(f"{log.folder}/check.lock"):
        if log.refresh().outage:
            raise Interrupted("the simulator has stopped working; run the same command later")
        yield


def known_good(caller: Caller, level: Any) -> Iterator[Call]:
    """A success of each design that has had one at a fidelity level, oldest first."""
    firsts = caller.answered(level)
    return (
        call
        for call in firsts
        if caller.may_repeat(call) and not caller.failed_if_penalty(call).failure
    )


def require_working(caller: Caller, failures: Iterable[Call]) -> None:
    """Raise `Interrupted` unless a design that once succeeded does so again.

    One is tried at each fidelity level of the `failures`, as levels may be different programs.
    """
    for level in dict.fromkeys(caller.problem.level_of(each.design) for each in failures):
        _require_level_working(caller, level)


def _require_level_working(caller: Caller, level: Any) -> None:
    log, tries = caller.log, TRIES_IF_FLAKY if caller.log.flaky else TRIES
    failed: list[Call] = []
    for old in islice(cycle(known_good(caller, level)), tries):
        if not (call := caller.check(old.design)).failure:
            if failed:
                log.note("flaky")
            return
        failed.append(call)
    if failed:
        log.note("outage", revision=new_revision() if log.unconfirmed else log.revision)
        headline = "the simulator now fails on designs that it answered before"
        advice = (
            "Paid calls are kept and these failures are not. Mend it, and run the same command."
        )
        raise Interrupted(f"{described(headline, failed[-1], log)}\n{advice}")


def log_with_failures(caller: Caller, calls: list[Call]) -> list[Call]:
    """Log calls of which some failed. A failure that does not come again is replaced."""
    log, calls = caller.log, list(calls)
    log.add([each for each in calls if not each.failure])
    with checking(log):
        for i in (i for i, call in enumerate(calls) if call.failure):
            if caller.has_success_at_level_of(call := calls[i]) and _is_new_kind(caller, call):
                require_working(caller, [call])
                log.add([replace(call, check=True)])
                (calls[i],) = caller.call([call.design], [call.draw])
                log.note("genuine" if calls[i].failure else "flaky", kind=calls[i].kind)
            log.add([calls[i]])
        if len(log.unconfirmed) >= IN_A_ROW:
            require_working(caller, log.unconfirmed.values())
    return calls


def _is_new_kind(caller: Caller, call: Call) -> bool:
    if call.kind not in caller.log.genuine:
        return True
    level_of = caller.problem.level_of
    return bool(caller.problem.levels) and not any(
        old.kind == call.kind and level_of(old.design) == level_of(call.design)
        for old in caller.log.failures
    )


def retry_failures(caller: Caller, every_kind: bool) -> None:
    """Run one design again for each kind of failure, or each that was never seen to be genuine."""
    log = caller.log
    for kind, old in {each.kind: each for each in log.failures if caller.may_repeat(each)}.items():
        if kind not in log.genuine or (every_kind and not log.flaky):
            if not caller.check(old.design).failure:
                log.note("mended", kind=kind, revision=new_revision())
            elif caller.has_success_at_level_of(old):
                log.note("genuine", kind=kind)


def described(headline: str, call: Call, log: CallLog) -> str:
    """A failure, with the solver's last lines and where its files are."""
    lines = [f"{headline}: {call.failure}", *(f"  | {line}" for line in call.log)]
    lines += [f"The last call's files are in {log.results / call.folder}"] * bool(call.folder)
    return "\n".join(lines)
