"""What the runner needs to know of any kind of study: a plan of tasks that write records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from surrobench.core.problem import Problem
from surrobench.storage.folder import relative, versions
from surrobench.storage.journal import Journal
from surrobench.storage.manifest import Kind, Manifest, RecordedProblem, RecordedRun
from surrobench.study.entry import Entry, build_problem, parse_entries, problem_fingerprint

if TYPE_CHECKING:  # a worker needs no pydantic
    from surrobench.study.spec import Study


@dataclass(frozen=True, eq=False)
class Case:
    """A problem of a study. It travels to a worker as its entry, and is built there once."""

    entry: Entry
    fingerprint: str

    @property
    def label(self) -> str:
        return self.entry.label

    def problem(self) -> Problem:
        if not self.entry.is_named:
            return build_problem(self.entry)
        key = (self.fingerprint, self.entry.source, self.entry.base)
        if key not in _BUILT:
            _BUILT[key] = build_problem(self.entry)
        return _BUILT[key]


_BUILT: dict[tuple[str, str, Path], Problem] = {}


def cases_of(study: "Study", wanted: Callable[[Entry], bool] = bool) -> list[Case]:
    """Build every problem afresh, since its files may have changed."""
    _BUILT.clear()
    cases = []
    for entry in filter(wanted, parse_entries("problem", study.problems, study.base)):
        problem = build_problem(entry)
        cases.append(Case(entry, problem_fingerprint(entry, problem)))
        if entry.is_named:
            _BUILT[cases[-1].fingerprint, entry.source, entry.base] = problem
    return cases


class Task(Protocol):
    """One run. It is pickled to a worker, so it holds entries and not what they build."""

    @property
    def key(self) -> str:
        """A hash of all that decides its numbers, and of nothing else (no label, no path)."""

    @property
    def labels(self) -> dict[str, Any]:
        """Its columns in `Results.runs`: `problem`, `method`, `seed` and any more."""

    @property
    def recipe(self) -> str:
        """A hash of the method and its effort: runs with one label and two recipes do not mix."""

    @property
    def skip(self) -> str:
        """Why it cannot be run, or ""."""

    @property
    def calls(self) -> int:
        """How many evaluations it will ask for, at most."""

    def prepare(
        self, folder: Path, jobs: int, threads: int | None = None
    ) -> Callable[[Journal], dict[str, Any]]:
        """Import and build all it needs, and return the work, which then gets one thread.

        `jobs` caps the solver calls in flight in the whole study, and `threads` those of this task.
        The work appends records to the journal and returns what its last record should add.
        Raising `Unsuitable` makes the run skipped, `SimulatorError` or a full disk stops the
        study, and any other exception makes the run crashed.
        """


@dataclass(frozen=True, eq=False)
class Plan:
    """A checked study. `kind` names the package of study/ that planned it and will read it."""

    kind: Kind
    study: "Study"
    cases: Sequence[Case]
    tasks: Sequence[Task]
    problems: dict[str, RecordedProblem]  # by label


def manifest_of(plan: Plan, folder: Path, command: str) -> Manifest:
    study = {key: value for key, value in plan.study if value not in (None, [])}
    study["base"] = relative(plan.study.base, folder)
    runs = [RecordedRun(t.key, t.recipe, t.labels, t.skip) for t in plan.tasks]
    return Manifest(plan.kind, study, command, versions(), plan.problems, runs)


def describe(case: Case, **facts: Any) -> RecordedProblem:
    return RecordedProblem(case.problem(), case.fingerprint, dict(case.entry.options), **facts)
