"""A problem of a study: its hashes, and where its calls are kept."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from surrobench.core.errors import SimulatorError
from surrobench.core.hashing import digest, file_digest, object_digest
from surrobench.core.options import read_toml
from surrobench.core.problem import Problem, Simulated
from surrobench.core.types import Columns
from surrobench.problems import PROBLEMS
from surrobench.simulators.caller import identity_of
from surrobench.simulators.kept import KeptCalls
from surrobench.storage.calls import Draw, open_log
from surrobench.storage.manifest import RecordedProblem, definition_facts, to_json
from surrobench.study.entry import Entry, build_problem, is_problem_file, parse_entries, parse_entry
from surrobench.surrogates import SURROGATES
from surrobench.tabular.location import locate_table

if TYPE_CHECKING:  # a worker needs no pydantic
    from surrobench.study.spec import Study

Simulate = Callable[[Columns], Simulated]
_ONLY_SCORED = ("name", "optimum", "span", "front", "ideal", "nadir", "notes")
_BUILT: dict[tuple[str, str, Path], Problem] = {}
_EMULATED: dict[str, Problem] = {}


@dataclass(frozen=True, eq=False)
class Case:
    """It travels to a worker as its entry, and is built there once."""

    entry: Entry
    fingerprint: str  # of its definition, options and the user's code
    scoring: str = ""  # a hash of what is recorded of it, but changes no run
    identity: str = ""  # of its simulator, if calls are kept
    code: str = ""
    kept: KeptCalls | None = None
    is_table: bool = False  # its problem file names a table in place of a simulator
    pilot: Columns | None = None  # true calls, whose emulator stands in for the simulator
    true: "Case | None" = None  # that those calls were made of

    @property
    def label(self) -> str:
        return self.entry.label

    @property
    def revision(self) -> str:
        """Changes when a check finds that the simulator is not what the runs took it for."""
        return self.kept.revision if self.kept else ""

    @property
    def is_emulated(self) -> bool:
        return self.is_table or self.pilot is not None

    def kept_in(self, folder: Path) -> "Case":
        if not self.identity:
            return self
        return replace(self, kept=KeptCalls.now(folder, self.identity, (self.label, self.code)))

    def emulated_from(self, pilot: Columns) -> "Case":
        noisy = self.problem().noisy
        values = {name: each.tolist() for name, each in pilot.items()}
        fingerprint = digest(self.fingerprint, to_json(values), noisy)
        return Case(self.entry, fingerprint, self.scoring, pilot=pilot, true=self)

    def problem(self) -> Problem:
        if self.pilot and self.true:
            from surrobench.simulators.emulator import emulate_pilot

            if self.fingerprint not in _EMULATED:
                _EMULATED[self.fingerprint] = emulate_pilot(self.true.problem(), self.pilot)
            return _EMULATED[self.fingerprint]
        if not self.entry.is_named:
            problem = build_problem(self.entry)
        else:
            if (key := (self.fingerprint, self.entry.source, self.entry.base)) not in _BUILT:
                if (now := case_of(self.entry)).fingerprint != self.fingerprint and is_problem_file(
                    now.entry.source
                ):
                    raise SimulatorError(f"{self.label} was edited during the study; run it again")
                _BUILT[key] = _BUILT.get((now.fingerprint, *key[1:])) or build_problem(self.entry)
            problem = _BUILT[key]
        return self.kept.as_found(problem) if self.kept else problem

    def drawn(self, seed: int) -> Problem:
        """The problem of one run: of an emulator, the seed's own draw."""
        if not self.is_emulated:
            return self.problem()
        from surrobench.simulators.draw import drawn

        problem = self.problem()
        if self.is_table and _file_keys(self.entry).get("noisy"):  # its best estimate is not
            problem = replace(problem, noisy=True)
        return drawn(problem, seed)

    def simulator(self, problem: Problem, stream: Draw, jobs: int, threads: int | None) -> Simulate:
        """`stream` tells whose readings these are, should the simulator be noisy."""
        if not self.kept:
            return problem.simulate
        return self.kept.lookup(problem, stream, jobs, threads).simulate

    def require_answer(self, failures: list[str]) -> None:
        """Stop the study if these calls all failed, and the simulator has never answered."""
        unanswered = failures and all(failures)
        if unanswered and self.kept and not open_log(self.kept.folder, self.identity).successes:
            count, reason = len(failures), min(failures)
            raise SimulatorError(f"{self.label}: all {count} calls failed: {reason}")

    def recorded(self, **facts: Any) -> RecordedProblem:
        return RecordedProblem(self.problem(), self.fingerprint, dict(self.entry.options), **facts)


def cases_of(study: "Study") -> list[Case]:
    """Read every problem afresh, since its files may have changed."""
    _BUILT.clear()
    _EMULATED.clear()
    listed = [entry for each in study.problems for entry in _members(each)]
    return [case_of(entry) for entry in parse_entries("problem", listed, study.base)]


def all_kept_in(cases: Sequence[Case], folder: Path) -> list[Case]:
    """Problems that share a simulator share its log, and so must agree on a new log's revision."""
    revisions: dict[str, str] = {}
    found = []
    for case in (each.kept_in(folder) for each in cases):
        if case.kept:
            revision = revisions.setdefault(case.identity, case.revision)
            case = replace(case, kept=replace(case.kept, revision=revision))
        found.append(case)
    return found


def _members(written: Any) -> list[Any]:
    if not (isinstance(written, Mapping) and "suite" in written and "name" not in written):
        return [written]
    from surrobench.problems.suites.groups import expand_suite

    return list(expand_suite(written))


def case_of(entry: Entry) -> Case:
    if emulated := _emulator_digest(entry):
        return Case(entry, emulated, is_table=True)
    problem = build_problem(entry)
    built_in = entry.is_named and entry.source in PROBLEMS.built_in
    if is_problem_file(entry.source):
        code = ""
    elif not built_in and isinstance(entry.target(PROBLEMS), Problem):
        code = object_digest(problem.function)
    else:
        code = entry.code(PROBLEMS)
    identity = identity_of(problem, code)
    facts = definition_facts(problem)
    words = [each.pop("description") for each in (*facts["variables"], *facts["outputs"])]
    scoring = digest(to_json([facts.pop(key) for key in _ONLY_SCORED]), words)
    splits = "" if built_in else _splits_digest(problem)
    fingerprint = digest(code, problem.identity, to_json(facts), splits)
    if entry.is_named:
        _BUILT[fingerprint, entry.source, entry.base] = problem
    return Case(entry, fingerprint, scoring, identity, code)


def _file_keys(entry: Entry) -> dict[str, Any]:
    return read_toml((entry.base / entry.source).resolve()) | dict(entry.options)


def _emulator_digest(entry: Entry) -> str:
    """A hash of a problem file that names a table, without fitting its emulator; else ""."""
    if not is_problem_file(entry.source):
        return ""
    file = (entry.base / entry.source).resolve()
    keys = _file_keys(entry)
    if (
        "table" not in keys
        or not (table := locate_table(file.parent / str(keys["table"])).file).is_file()
    ):
        return ""
    with entry.named_in_errors():
        model = parse_entry("surrogate", keys.get("surrogate", "gp"), file.parent).code(SURROGATES)
    return digest(file.name, to_json(keys), file_digest(table), model)


def _splits_digest(problem: Problem) -> str:
    """Of a user's own training and test sets. A table's follow from its `identity`."""
    if not (problem.splits and problem.function):
        return ""
    splits = problem.splits(np.random.default_rng(0))
    return digest(
        to_json([(each.name, [list(map(dict, f)) for f in each.folds]) for each in splits])
    )
