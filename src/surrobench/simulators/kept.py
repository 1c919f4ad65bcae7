"""A simulator in a results folder, from the start of a command to its end."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from surrobench.core.errors import SimulatorError
from surrobench.core.problem import Problem
from surrobench.simulators import checks, outages
from surrobench.simulators.caller import Caller, identity_of
from surrobench.simulators.lookup import Lookup
from surrobench.simulators.nearby import files_digest
from surrobench.simulators.solver import CallSolver
from surrobench.storage import format1
from surrobench.storage.calls import CallLog, Draw, new_revision, open_log, record_of
from surrobench.storage.folder import claim

CHANGED = (
    "files near the simulator may have changed, so a few kept designs are run again as a check"
)


@dataclass(frozen=True)
class KeptCalls:
    """Where a simulator's calls are kept, and what was known of it when the work was planned."""

    folder: Path
    identity: str
    revision: str
    noisy: bool  # as a check has found
    format1_names: tuple[str, str]  # the problem's label, and the hash of its code

    @classmethod
    def now(
        cls, folder: Path, identity: str, format1_names: tuple[str, str] = ("", "")
    ) -> "KeptCalls":
        log = open_log(folder, identity)
        return cls(log.results, identity, log.revision or new_revision(), log.noisy, format1_names)

    def as_found(self, problem: Problem) -> Problem:
        """The problem, as noisy if a check or its solver says so."""
        declared = isinstance(problem.function, CallSolver) and problem.function.noisy
        return (
            replace(problem, noisy=True)
            if (self.noisy or declared) and not problem.noisy
            else problem
        )

    def caller(self, problem: Problem) -> Caller:
        return Caller(self.as_found(problem), open_log(self.folder, self.identity))

    def lookup(self, problem: Problem, stream: Draw, jobs: int, threads: int | None) -> Lookup:
        return Lookup(self.caller(problem), self.revision, stream, jobs, threads or jobs)

    def preview(self, problem: Problem) -> Caller:
        """As `caller` after `begin`, but with nothing written."""
        caller = self.caller(problem)
        if not caller.log.revision:
            caller = replace(caller, log=CallLog(self.folder, self.identity))
            for record in self._format1_calls(caller):
                caller.log.take(record)
        return caller

    def begin(self, problem: Problem, paying: bool, quiet: bool = True) -> None:
        """Check the kept calls if a file near the solver has changed. May raise `Revised`."""
        caller, files = self.caller(problem), files_digest(problem)
        log = caller.log
        if not log.revision:
            first = {"event": "begun", "revision": self.revision}
            log.append([first, *self._format1_calls(caller)])
        if paying or log.outage:
            log.note("begun")
        if files != log.files:
            if log.successes:
                if not quiet:
                    print(f"{problem.name}: {CHANGED}.", file=sys.stderr)
                checks.compare(caller, checks.PROBES if log.files else 1)
                outages.retry_failures(caller, every_kind=bool(log.files))
                files = files_digest(problem)  # the solver may write beside itself
            log.note("checked" if log.successes else "begun", files=files)
        if paying and log.successes:
            outages.retry_failures(caller, every_kind=False)
        checks.require_revision(caller, self.revision)

    def end(self, problem: Problem) -> None:
        """Check that the solver still works, and is still the one that the command began with."""
        caller = self.caller(problem)
        log = caller.log
        if files_digest(problem) != log.files:
            checks.compare(caller, 1)
            log.note("checked", files=files_digest(problem))
        if log.unconfirmed:
            outages.require_working(caller, log.unconfirmed.values())
        if log.revision != self.revision:
            raise SimulatorError(
                f"the simulator of {problem.name} was edited while it was in use, so its answers "
                "are mixed; the same command makes them afresh"
            )

    def _format1_calls(self, caller: Caller) -> Iterator[dict[str, Any]]:
        label, code = self.format1_names
        if solver := caller.solver:
            calls = format1.solver_calls(
                self.folder, label, solver.identity, solver.call, solver.noisy
            )
        else:
            calls = format1.function_calls(self.folder, label, code, caller.problem.identity)
        for call in map(caller.failed_if_penalty, calls):
            yield record_of(replace(call, settings=call.failure and caller.settings))


@contextmanager
def kept_calls(
    problem: Problem, folder: Path | None, jobs: int, stream: Draw, code: str = ""
) -> Iterator[Lookup | None]:
    """For a command that has its designs ready: their lookup, or None if calls are not kept.

    With no `folder` they are kept only until the command ends. `code` is as for `identity_of`.
    """
    if not (identity := identity_of(problem, code)):
        yield None
        return
    with ExitStack() as held:
        folder = folder or Path(held.enter_context(TemporaryDirectory(prefix="surrobench-")))
        held.enter_context(claim(folder))
        names = problem.name, code
        with suppress(checks.Revised):
            KeptCalls.now(folder, identity, names).begin(problem, paying=True)
        kept = KeptCalls.now(folder, identity, names)
        yield replace(kept.lookup(problem, stream, jobs, jobs), repeats=False)
        kept.end(problem)
