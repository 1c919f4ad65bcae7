import numpy as np
import pandas as pd
import pytest

import surrobench as sb
from surrobench.core.errors import InputError
from surrobench.study.accuracy.splits import cheaper_tables
from surrobench.study.accuracy.table import table_problem
from surrobench.surrogates.make import make_surrogate

UNSEEN = np.linspace(0, 1, 101)[:, None]
MESH = {"mesh": ["coarse", "fine"]}


def costly(X):
    """Forrester's function."""
    return (6 * X[:, 0] - 2) ** 2 * np.sin(12 * X[:, 0] - 4)


def cheap(X):
    return costly(X) / 2 + 10 * X[:, 0] - 10


def level(function, count, low=0, high=1):
    X = np.linspace(low, high, count)[:, None]
    return X, function(X)


def rmse(model, truth=costly):
    return np.sqrt(np.mean((model.predict(UNSEEN) - truth(UNSEEN)) ** 2))


def test_forresters_example():
    X = np.array([[0], [0.4], [0.6], [1]])
    assert rmse(make_surrogate("co-kriging", cheaper=[level(cheap, 11)]).fit(X, costly(X))) < 0.2
    assert rmse(make_surrogate("gp").fit(X, costly(X))) > 2


def test_three_levels_at_different_points_with_a_curved_relation():
    def lowest(X):
        return np.sin(25 * X[:, 0])

    def middle(X):
        return lowest(X) ** 2 + X[:, 0]

    def top(X):
        return 3 * middle(X) - 5 * X[:, 0]

    cheaper = [level(lowest, 50), level(middle, 16, 0.01, 0.98)]
    three = make_surrogate("co-kriging", cheaper=cheaper).fit(*level(top, 7, 0.03, 0.95))
    two = make_surrogate("co-kriging", cheaper=cheaper[1:]).fit(*level(top, 7, 0.03, 0.95))
    assert rmse(three, top) < 0.1 < 0.5 < rmse(two, top)


@pytest.mark.parametrize("useless", [lambda X: np.sin(977 * X[:, 0] ** 2), lambda X: 0 * X[:, 0]])
def test_a_useless_level_leaves_exactly_the_gp(useless):
    model = make_surrogate("co-kriging", cheaper=[level(useless, 40)]).fit(*level(costly, 14))
    alone = make_surrogate("gp").fit(*level(costly, 14))
    assert not model.helped_
    assert np.array_equal(model.predict(UNSEEN, True), alone.predict(UNSEEN, True))


def test_doubt_about_the_cheap_level_widens_the_interval():
    def std(count):
        model = make_surrogate("co-kriging", cheaper=[level(cheap, count)], noisy=False)
        return model.fit(*level(costly, 5)).predict(UNSEEN, return_std=True)[1]

    assert std(9).mean() > 5 * std(41).mean()
    assert std(9)[::25].max() < 0.01  # at the costly points


def table():
    levels = {"coarse": level(cheap, 43), "fine": level(costly, 8)}
    parts = (pd.DataFrame({"x": X[:, 0], "mesh": k, "y": y}) for k, (X, y) in levels.items())
    return pd.concat(parts).sample(frac=1, random_state=0).reset_index(drop=True)


def test_fit_scores_and_predicts_the_dearest_level(tmp_path):
    frame, keys = table(), {"jobs": 1, "report": False, "quiet": True, "out": tmp_path}
    found = sb.fit(frame, "rest", "y", fidelity=MESH, surrogates=["gp", "co-kriging"], **keys)
    assert found.winners == {"y": "co-kriging"}
    for _, scored in found.results.predictions.groupby("method"):
        assert sorted(scored["true"]) == sorted(frame["y"][frame["mesh"] == "fine"])
    predicted = found.predict(pd.DataFrame({"x": UNSEEN[:, 0]}))
    assert predicted["y"].to_numpy() == pytest.approx(costly(UNSEEN), abs=0.02)


@pytest.mark.parametrize("group", [[], ["part"]])
def test_cheap_rows_are_held_out_with_their_costly_twin_or_group(group):
    frame = table().assign(part=lambda rows: (rows["x"] * 5.9).astype(int))
    problem = table_problem(frame, ["x"], ["y"], group, fidelity=MESH)
    coarse = frame[frame["mesh"] == "coarse"]
    for train, test in problem.splits(np.random.default_rng(0))[0].folds:
        key = (lambda x: (x * 5.9).astype(int)) if group else (lambda x: x.round(9))
        expected = coarse["x"][~key(coarse["x"]).isin(key(test["x"]))]
        assert len(expected) < len(coarse)
        assert sorted(cheaper_tables(train)[0]["x"]) == sorted(expected)


def test_levels_may_be_numbers():
    frame = table().assign(mesh=lambda rows: rows["mesh"].map({"coarse": 0.5, "fine": 0.1}))
    problem = table_problem(frame, ["x"], ["y"], fidelity={"mesh": [0.5, "0.1"]})
    assert len(problem.splits(np.random.default_rng(0))[0].folds) == 8


@pytest.mark.parametrize(
    ("inputs", "levels", "message"),
    [
        (["x"], ["fine"], "two or more levels"),
        (["x"], "coarse,fine", "two or more levels"),
        (["x"], ["course", "fine"], "not one of the levels"),
        (["x"], ["coarse", "fine", "finer"], "no complete row has mesh = finer"),
        (["x", "mesh"], ["coarse", "fine"], "no other role"),
    ],
)
def test_a_wrong_fidelity_is_refused(inputs, levels, message):
    with pytest.raises(InputError, match=message):
        table_problem(table(), inputs, ["y"], fidelity={"mesh": levels})
