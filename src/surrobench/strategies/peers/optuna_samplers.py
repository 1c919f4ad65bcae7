"""Optuna's samplers. They take constraints and several objectives; a failure fails its trial."""

import warnings
from dataclasses import dataclass
from typing import Any, ClassVar

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from surrobench.core.errors import InputError
from surrobench.core.history import Outcome
from surrobench.core.oracle import Oracle
from surrobench.core.types import Generator
from surrobench.strategies.peers.peer import PROPOSALS_PER_CALL, Axes, Peer


@dataclass(frozen=True, kw_only=True)
class OptunaTpe(Peer):
    """`TPESampler`, with the initial design in place of its random start-up trials."""

    requires: ClassVar[dict[str, str]] = {"optuna": "5.0"}  # for `Trial.set_constraint`

    def sampler(self, noisy: bool, **options: Any) -> Any:
        return optuna.samplers.TPESampler(**options)  # it has no setting for noise

    def __call__(self, oracle: Oracle, rng: Generator) -> None:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)  # it logs every trial
        try:
            self._search(oracle, rng)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def _search(self, oracle: Oracle, rng: Generator) -> None:
        history, axes = self.answered(oracle, rng), Axes(oracle.space)
        space = {f"x{j}": _distribution(*kind) for j, kind in enumerate(axes.kinds())}
        sampler = self.sampler(
            oracle.noisy,
            seed=int(rng.integers(2**31)),
            n_startup_trials=int((~history.failed).sum()),
        )
        study = optuna.create_study(sampler=sampler, directions=["minimize"] * oracle.n_objectives)
        for row, values in enumerate(axes.from_unit(history.X)):
            study.enqueue_trial(dict(zip(space, values, strict=True)))
            _tell(study, study.ask(space), history, row)
        for _ in range(PROPOSALS_PER_CALL * oracle.remaining):
            if not oracle.remaining:
                break
            trial = study.ask(space)
            _tell(study, trial, oracle.evaluate(axes.to_unit([trial.params[k] for k in space])), 0)


@dataclass(frozen=True, kw_only=True)
class OptunaGp(OptunaTpe):
    """`GPSampler`, with the initial design in place of its random start-up trials."""

    def __post_init__(self) -> None:
        super().__post_init__()
        try:
            import torch  # noqa: F401  # else it is loaded within the first run, and timed with it
        except ImportError:
            raise InputError("it needs PyTorch, from the extra 'peers'") from None

    def sampler(self, noisy: bool, **options: Any) -> Any:
        with warnings.catch_warnings(
            action="ignore", category=optuna.exceptions.ExperimentalWarning
        ):
            return optuna.samplers.GPSampler(deterministic_objective=not noisy, **options)


def _distribution(levels: int, names: bool) -> Any:
    if names:
        return CategoricalDistribution(range(levels))
    return IntDistribution(0, levels - 1) if levels else FloatDistribution(0, 1)


def _tell(study: Any, trial: Any, outcome: Outcome, row: int) -> None:
    if outcome.failed[row]:
        study.tell(trial, state=optuna.trial.TrialState.FAIL)
        return
    for j, value in enumerate(outcome.G[row].tolist()):
        trial.set_constraint(f"g{j}", value)
    study.tell(trial, outcome.F[row].tolist())
