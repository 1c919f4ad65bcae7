"""Bring a results folder up to one run's budget, from all the calls that it holds."""

import sys
from collections.abc import Callable, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    contextmanager,
    nullcontext,
    redirect_stdout,
)
from dataclasses import replace
from pathlib import Path

from surrobench.core.columns import row_count
from surrobench.core.errors import InputError, Unsuitable
from surrobench.core.text import one_line
from surrobench.simulators.caller import Caller
from surrobench.simulators.checks import Revised
from surrobench.storage.files import REPORT_FILES, require_free
from surrobench.storage.folder import claim
from surrobench.study.case import Case
from surrobench.study.design.known import Known, cost_sentences, known_calls, new_past_rows
from surrobench.study.design.plan import Request, plan_run, strategy_of, with_log
from surrobench.study.design.record import last_run_calls, open_run, set_aside
from surrobench.study.design.search import Search
from surrobench.study.design.slots import Slots, most_at_once, open_slots
from surrobench.study.design.status import Status
from surrobench.study.optimisation.run import OptimisationRun
from surrobench.study.progress import showing
from surrobench.study.worker import single_threaded_and_seeded

# Held while calls are made. It yields what to call when the journal has grown.
Watcher = Callable[[], AbstractContextManager[Callable[[], None]]]


def dry_run(case: Case, request: Request, folder: Path) -> list[str]:
    """What `optimised` would cost, in sentences. Nothing is simulated or written."""
    run = plan_run(with_log(case, folder), request)
    return _cost(run, most_at_once(run.case.problem(), request.jobs or 1))


def _cost(run: OptimisationRun, jobs: int) -> list[str]:
    assert run.case.kept
    caller = run.case.kept.preview(run.case.problem())
    known = known_calls(caller, last_run_calls(run.case.kept.folder))
    past = new_past_rows(caller.problem, run.past, known)
    heading = one_line(f"{run.case.label}, by {run.labels['method']}.")
    first, *rest = cost_sentences(caller, known, row_count(past), run.calls, jobs)
    return [f"{heading} {first}", *rest]


@contextmanager
def optimised(
    case: Case, request: Request, folder: Path, watcher: Watcher, quiet: bool = False
) -> Iterator[None]:
    """Make the calls that the budget still pays for, and hold the folder."""

    def tell(*lines: str) -> None:
        sys.stderr.writelines(f"{line}\n" for line in lines if not quiet)

    problem = case.problem()
    if problem.function is None:
        raise InputError(f"{case.label} has no simulator; use suggest, or Optimiser in Python")
    run = plan_run(with_log(case, folder), request)
    require_free(folder, REPORT_FILES)
    with claim(folder):
        with (
            redirect_stdout(sys.stderr),  # a method's or a simulator's own printing is not data
            open_slots(problem, folder, request.jobs, request.scheduler) as slots,
        ):
            while True:
                tell(*_cost(run, slots.count()))
                try:
                    _make(run, request, folder, slots, watcher, quiet)
                    break
                except Revised as found:
                    tell(found.news)
                    run = plan_run(with_log(case, folder), request)
        yield


def _make(
    run: OptimisationRun,
    request: Request,
    folder: Path,
    slots: Slots,
    watcher: Watcher,
    quiet: bool,
) -> None:
    """Check the simulator, spend the budget, and check the simulator again."""
    case, kept, problem = run.case, run.case.kept, run.case.problem()
    assert kept
    paying = known_calls(kept.preview(problem), {}).spent + 1 <= run.calls
    kept.begin(problem, paying)
    caller, strategy = kept.caller(problem), strategy_of(run)

    def now_known() -> tuple[OptimisationRun, Request, Caller, Known]:
        known = known_calls(caller, last_run_calls(folder))
        if (aside := set_aside(folder, known)) and not quiet:
            print(f"The results that this folder held are now in {aside}.", file=sys.stderr)
        return replace(run, past=new_past_rows(problem, run.past, known)), request, caller, known

    with ExitStack() as watched:
        try:
            with open_run(folder, *now_known()) as start:
                notify = watched.enter_context(watcher())
                search = Search(run, start, slots, request.stop_early, [notify])
                if not quiet:
                    search.listeners.append((status := Status(search)).update)
                with (
                    nullcontext() if quiet else showing(status.line, run.calls),
                    single_threaded_and_seeded(search.seed),
                ):
                    reason = search.spend(strategy)
                if search.paid:
                    case.require_answer([call.failure for call in caller.log.refresh().failures])
                    kept.end(problem)
                recorder = start.recorder
                recorder.journal.end("done", reason=reason, method_seconds=recorder.method_seconds)
        except BaseException as error:
            # Calls may have ended meanwhile, and others may no longer count.
            caller.log.refresh()
            with open_run(folder, *now_known()):
                pass
            if isinstance(error, Unsuitable):
                raise InputError(f"{run.labels['method']} cannot go on: {error}") from None
            raise
