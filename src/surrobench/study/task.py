"""What the runner needs to know of any kind of study: a plan of tasks that write records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from surrobench.storage.calls import Draw
from surrobench.storage.journal import Journal
from surrobench.storage.manifest import Kind, RecordedProblem
from surrobench.study.case import Simulate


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

    def replay(self, simulator: Callable[[Draw], Simulate]) -> None:
        """Ask for designs as the run would, recording nothing. `simulator` is given the stream."""

    def prepare(self, jobs: int, threads: int | None) -> Callable[[Journal], dict[str, Any]]:
        """Import and build all it needs, and return the work, which then gets one thread.

        `jobs` caps the solver calls in flight in the whole study, and `threads` those of this task.
        The work appends records to the journal and returns what its last record should add.
        Raising `Unsuitable` makes the run skipped, `SimulatorError` or a full disk stops the
        study, and any other exception makes the run crashed.
        """


@dataclass(frozen=True, eq=False)
class Plan:
    """A checked study. `kind` names the package of study/ that planned it."""

    kind: Kind
    tasks: Sequence[Task]
    problems: dict[str, RecordedProblem]  # by label
