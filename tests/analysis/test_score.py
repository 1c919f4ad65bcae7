import io

import pandas as pd
import pytest

import surrobench as sb

FRONTS = pd.DataFrame(
    {"who": list("AAABBB"), "f": [1, 2, 5, 1.5, 3, 4], "g": [5, 3, 1, 5.5, 3.5, 0.5]}
)
LOW = {"f": "min", "g": "min"}


def test_worked_values():
    unit = pd.DataFrame({"f": [0, 1], "g": [1, 0]})  # leaves the objectives as they are
    a, b = sb.score(FRONTS, LOW, "who", (6, 6), reference_front=unit).itertuples()
    assert (a.hypervolume, a.spacing, a.spread) == pytest.approx((15, 1.154701, 16))
    assert (a.onvgr, b.onvgr) == pytest.approx((2 / 3, 1 / 3))


def test_maximising_is_minimising_the_negative():
    flipped = sb.score(FRONTS.assign(g=-FRONTS["g"]), LOW | {"g": "max"}, "who", (6, -6))
    pd.testing.assert_frame_equal(flipped, sb.score(FRONTS, LOW, "who", (6, 6)))


def test_failed_and_infeasible_rows_are_counted_and_not_scored():
    more = pd.DataFrame({"who": "A", "f": [0, 0], "g": [None, 0], "feasible": [True, False]})
    table = pd.concat([FRONTS.assign(feasible=True), more.astype({"g": float})])
    a = sb.score(table, LOW, "who", (6, 6)).iloc[0]
    assert (a.points, a.left_out, a.hypervolume) == (5, 2, 15)


def test_problems_have_their_own_scales_and_seeds_their_own_rivals():
    table = pd.concat(
        FRONTS.assign(problem=p, seed=s, f=FRONTS["f"] * p) for p in (1, 100) for s in (0, 1)
    )
    found = sb.score(table, LOW, ["problem", "seed", "who"]).query("who == 'A'")
    assert found["onvgr"].tolist() == pytest.approx([2 / 3] * 4)
    assert found["hypervolume"].tolist() == pytest.approx([found["hypervolume"].iloc[0]] * 4)


def test_the_command_on_public_fronts(command, public_data):
    words = ["score", public_data / "fronts/input1.dat", "--objectives", "1:min,2:min"]
    row = pd.read_csv(io.StringIO(command(*words, "--reference-point", "10,10")[1])).iloc[0]
    assert (row.front, row.hypervolume) == (6, pytest.approx(93.55331425585321))
    assert pd.read_csv(io.StringIO(command(*words, "--by", "set")[1]))["points"].eq(10).all()


@pytest.mark.parametrize(
    ("words", "told"),
    [
        ("--objectives f,g", "f:min or f:max"),
        ("--objectives f:min", "2 to 10"),
        ("--objectives f:min,f:max", "twice"),
        ("--objectives f:min,gg:min", "did you mean 'g'"),
        ("--objectives f:min,who:min", "row 2, column 'who'"),
        ("--objectives f:min,g:min --by whom", "did you mean 'who'"),
        ("--objectives f:min,g:min --reference-point 6", "needs 2"),
        ("--objectives f:min,g:min --reference-point a,b", "write numbers"),
    ],
)
def test_bad_input_is_refused(command, tmp_path, words, told):
    FRONTS.to_csv(tmp_path / "fronts.csv", index=False)
    status, out, err = command("score", "fronts.csv", *words.split())
    assert (status, out) == (2, "")
    assert told in err


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("Feasible", "True", "FALSE"), ("feasible", "T", "F"), ("feasible", "True", "N"),
        ("feasible", "True", "infeasible"), ("feasible", "WAHR", "FALSCH"), ("infeasible", 0, 1),
        ("state", "COMPLETE", "PRUNED"), ("failure", None, "hung"),
    ],
)  # fmt: skip
def test_a_flagged_row_is_left_out(column, good, bad):
    table = pd.concat([FRONTS, pd.DataFrame({"who": ["A"], "f": 0, "g": 0})])
    a = sb.score(table.assign(**{column: [good] * 6 + [bad]}), LOW, "who", (6, 6)).iloc[0]
    assert (a.left_out, a.hypervolume) == (1, 15)


def test_an_unknown_flag_is_named():
    with pytest.raises(sb.InputError, match="row 5, column 'feasible': 'almost'"):
        sb.score(FRONTS.assign(feasible=["yes"] * 5 + ["almost"]), LOW)


@pytest.mark.parametrize(("value", "option"), [(1e30, ""), (-1, "--failed-value -1")])
def test_a_penalty_is_left_out_and_moves_no_scale(command, tmp_path, value, option):
    more = pd.DataFrame({"who": ["A"], "f": value, "g": 0.1})
    pd.concat([FRONTS, more]).to_csv(tmp_path / "t.csv", index=False)
    out = command(*f"score t.csv --objectives f:min,g:min --by who {option}".split())[1]
    found = pd.read_csv(io.StringIO(out))
    assert found["left_out"].tolist() == [1, 0]
    assert found["hypervolume"].tolist() == pytest.approx(
        sb.score(FRONTS, LOW, "who").hypervolume.tolist()
    )


def test_problem_and_seed_may_be_in_any_letter_case():
    table = pd.concat(
        FRONTS.assign(problem=p, seed=s, f=FRONTS["f"] * p + s) for p in (1, 100) for s in (0, 1)
    )
    expected = sb.score(table, LOW, ["problem", "seed", "who"]).to_numpy()
    assert (sb.score(table, LOW, ["Problem", "SEED", "who"]).to_numpy() == expected).all()


@pytest.mark.parametrize("point", [(-0.01, 1000), (500, -0.1)])
def test_a_bystander_with_one_extreme_point_reverses_nothing(point):
    two = pd.DataFrame({"who": list("AAABB"), "f": [0, 1, 10, 3, 4], "g": [10, 6, 0, 3, 2.5]})
    three = pd.concat([two, pd.DataFrame([("C", *point)], columns=list(two))])
    a, b, _ = sb.score(three, LOW, "who")["hypervolume"]
    assert (a, b) == pytest.approx((0.57, 0.675))
