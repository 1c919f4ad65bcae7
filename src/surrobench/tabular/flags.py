"""The one reader of flags: columns that say whether a run failed, is running or is feasible."""

import re
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from surrobench.core.types import Array
from surrobench.tabular.values import label_key, listed, refuse_cells


def _words(text: str) -> frozenset[str]:
    return frozenset(word.replace("_", " ") for word in text.split())


# With the words that spreadsheets write for true and false in the commoner languages.
_TRUE = _words("true yes wahr vrai verdadero vero verdadeiro waar ja oui")
_FALSE = _words("false no falsch faux falso onwaar nein non")
_YES, _NO = _TRUE | {"1", "y", "t"}, _FALSE | {"0", "n", "f"}
_DONE = _words(
    "ok done complete completed finished success successful succeeded converged pass passed "
    "valid solved good normal up_to_date"
)
_RUNNING = _words("running waiting pending queued submitted started new in_progress")
_FAILED = re.compile(  # a pruned trial's value is an intermediate one, and no result
    r"(?!no (?:fail|error))(?:.*\b)?(?:fail|error|crash|diverge|abort|abandon|cancel|kill|prune"
    r"|time ?out|timed out|hung|invalid|incomplete|unconverged|unsuccessful|not? ?converg|nok\b)"
)

FAILURE, SUCCESS, STATE = ("failure", "failed"), ("success", "converged"), ("state", "status")
FEASIBLE = ("feasible", "infeasible")
FLAGS = (*FAILURE, *SUCCESS, *STATE, *FEASIBLE)


def _flags(
    table: pd.DataFrame, names: Sequence[str], used: Collection[str]
) -> Iterator[tuple[pd.Series, pd.Series]]:
    """(cells, their plain spelling) of the columns of these names that are not otherwise `used`."""
    taken = set(map(label_key, used))
    for name, cells in table.items():
        if label_key(name) in names and label_key(name) not in taken:
            codes, distinct = pd.factorize(cells)
            plain = [label_key(each).replace("_", " ") for each in distinct.tolist()]
            yield cells, pd.Series(np.array([*plain, ""], dtype=object)[codes], dtype=object)


def _among(said: pd.Series, words: Collection[str]) -> Array:
    return said.isin(words).to_numpy(copy=True)


def _names_a_failure(said: pd.Series) -> Array:
    return _among(said, [each for each in said.unique() if _FAILED.match(each)])


def _refuse_unplaced(cells: pd.Series, placed: Array, *examples: str) -> None:
    fix = f"write one of {listed(examples)}, or rename the column if it is no such flag"
    refuse_cells(cells, ~placed, f"is not a known flag; {fix}")


def run_states(
    table: pd.DataFrame, outputs: Sequence[pd.Series], used: Collection[str] = ()
) -> tuple[Array, Array]:
    """Which rows are flagged as failed, and which as still running."""
    failed, running = np.zeros((2, len(table)), dtype=bool)
    answered = np.ones(len(table), dtype=bool)
    for each in outputs:
        answered &= pd.to_numeric(each, errors="coerce").notna().to_numpy()
    for cells, said in _flags(table, FAILURE, used):
        empty = _among(said, ("", "-"))
        fine = empty | _among(said, _NO | _DONE | {"none", "no failure", "no error", "n/a", "na"})
        plain = (
            _among(said, _YES)
            | _names_a_failure(said)
            | said.str.fullmatch(r"-?\d+").to_numpy(bool)
        )
        # Other text is a reason where successes are left empty, or the run has no result.
        reason = (empty.any() | ~answered) & pd.to_numeric(said, errors="coerce").isna().to_numpy()
        _refuse_unplaced(cells, fine | plain | reason, "yes", "no")
        failed |= ~fine
    for cells, said in _flags(table, SUCCESS, used):
        no = _among(said, _NO) | _names_a_failure(said)
        empty = _among(said, [""]) & (~answered | ~_among(said, _YES | _DONE).any())
        _refuse_unplaced(cells, no | empty | _among(said, _YES | _DONE), "yes", "no")
        failed |= no
    for cells, said in _flags(table, STATE, used):
        no, waiting = _among(said, _FALSE) | _names_a_failure(said), _among(said, _RUNNING)
        placed = no | waiting | _among(said, _DONE | _TRUE | {"", *FEASIBLE})
        # A code may mean either. One that every answered row shares can only mean success.
        if said[answered].nunique() > 1:
            _refuse_unplaced(cells, placed, "done", "failed", "running")
        elif not answered.all():
            _refuse_unplaced(cells, placed | said.isin(said[answered]), "done", "failed", "running")
        failed, running = failed | no, running | waiting
    return failed, running & ~failed


def infeasible_rows(table: pd.DataFrame, used: Collection[str] = ()) -> Array:
    """Which rows are flagged as breaking a constraint."""
    infeasible = np.zeros(len(table), dtype=bool)
    for cells, said in _flags(table, FEASIBLE, used):
        inverted = label_key(cells.name) == "infeasible"
        yes = _among(said, (_NO if inverted else _YES) | {"feasible", "ok", "pass", "valid"})
        no = _among(said, (_YES if inverted else _NO) | {"infeasible", "not feasible", "violated"})
        no |= _names_a_failure(said)
        empty = _among(said, [""]) & ~yes.any()  # only the exceptions are marked
        _refuse_unplaced(cells, yes | no | empty, "yes", "no")
        infeasible |= no
    for _, said in _flags(table, STATE, used):
        infeasible |= _among(said, ["infeasible"])
    return infeasible
