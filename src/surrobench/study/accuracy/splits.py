"""A table's folds of training and test rows, each of which knows the whole table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from surrobench.core.problem import Split
from surrobench.core.types import Array, Columns, Generator
from surrobench.study.accuracy.levels import Levels
from surrobench.surrogates import folds

OVER_THE_BOX = "over the box"


def left_out(name: str) -> str:
    """The name of the split that holds out whole levels of a column."""
    return f"{name} left out"


@dataclass(frozen=True, eq=False)
class _Rows(Mapping[str, Array]):
    """Some rows of a table, copied only when read: snapshots would not fit once for each fold."""

    columns: Columns
    rows: Array
    levels: Levels | None = None
    keys_of_levels: Sequence[Array] = ()  # see `Levels.cheaper`

    def __getitem__(self, name: str) -> Array:
        return self.columns[name][self.rows]

    def __contains__(self, name: object) -> bool:
        return name in self.columns

    def __iter__(self) -> Iterator[str]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)


def is_of_a_table(fold: tuple[Columns, Columns]) -> bool:
    return isinstance(fold[0], _Rows)


def whole_table(fold: tuple[Columns, Columns]) -> Columns:
    """All the rows from which one of a table's folds was dealt."""
    train, _ = fold
    assert isinstance(train, _Rows)
    return train.columns


def cheaper_tables(train: Columns, whole: bool = False) -> list[Columns]:
    """The rows of each cheaper level that go with a fold's training rows; with `whole`, all."""
    if not (isinstance(train, _Rows) and train.levels):
        return []
    return train.levels.cheaper(None if whole else train.rows, train.keys_of_levels)


def split_of(
    name: str,
    columns: Columns,
    dealt: Sequence[folds.Fold],
    levels: Levels | None = None,
    keys: Sequence[Array] = (),
) -> Split:
    return Split(name, [(_Rows(columns, a, levels, keys), _Rows(columns, b)) for a, b in dealt])


def table_splits(
    columns: Columns,
    first: str,
    groups: Array,
    axes: Sequence[str],
    levels: Levels | None,
    keys: Sequence[Array],
    rng: Generator,
) -> list[Split]:
    deal = folds.cluster_folds if first == OVER_THE_BOX else folds.random_folds
    splits = [split_of(first, columns, deal(groups, rng), levels, keys)]
    for axis in axes:
        dealt, along = folds.level_folds(columns[axis]), [levels.columns[axis]] if levels else []
        splits.append(split_of(left_out(axis), columns, dealt, levels, [*keys, *along]))
    return splits
