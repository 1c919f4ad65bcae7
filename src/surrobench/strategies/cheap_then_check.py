"""The usual way with a cheap model: optimise it, and check its best designs on the costly one."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Gt, Lt

from surrobench.core.archive import Archive
from surrobench.core.types import Count, Generator
from surrobench.strategies.auto.strategy import Auto
from surrobench.strategies.model_based.ask_tell import Asked, AskTell
from surrobench.strategies.model_based.levels import LevelSearch, cheap_calls, next_to_check


@dataclass(frozen=True, kw_only=True)
class CheapThenCheck(Auto):
    """Runs `auto` on the cheapest fidelity level, then checks its best designs at the dearest.

    A check teaches it nothing, so it finds only what the cheap level ranks well.

    Parameters
    ----------
    share : The most of the budget that the cheap search may take.
    calls_a_variable : Of the cheap search. It makes more where one costly call pays for them, and
        at most 300 in all.
    """

    share: Annotated[float, Gt(0), Lt(1)] = 0.5
    calls_a_variable: Count = 20

    def refuses(self, oracle: Archive) -> str | None:
        if not oracle.levels:
            return "the problem has no fidelity levels"
        if self.span_conditions:
            return "it checks designs at the held conditions only; leave span_conditions out"
        if not self.calls_on_cheapest(oracle):
            return f"a budget of {oracle.budget} does not pay for a cheap call and its check"
        return super().refuses(oracle)

    def calls_on_cheapest(self, archive: Archive) -> int:
        return cheap_calls(archive, next(iter(archive.levels)), self.calls_a_variable, self.share)

    def search(
        self, archive: Archive, rng: Generator | None = None, open_ended: bool = False
    ) -> AskTell:
        return _Search(self, archive, rng, open_ended)


class _Search(LevelSearch):
    def __init__(
        self, strategy: CheapThenCheck, archive: Archive, rng: Generator | None, open_ended: bool
    ) -> None:
        super().__init__(strategy, archive, rng, open_ended=open_ended)
        self.level, self.calls = next(iter(archive.levels)), strategy.calls_on_cheapest(archive)
        self.cheap = self.cheap_search(self.level, self.calls)

    def next_call(self) -> Asked:
        if asked := self.search_at(self.level, self.cheap, self.calls):
            return asked
        cheap = self.cheap.archive.history.at_case()
        if len(cheap.pending):  # the best may be among them
            return self.nothing()
        return self.at(None, next_to_check(cheap, self.archive.history.at_case()))
