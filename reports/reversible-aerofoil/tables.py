"""Tables that join several studies, or follow the paper's layout."""

import numpy as np
import pandas as pd

import surrobench as sb
from surrobench.analysis.saving import saving
from surrobench.metrics.pareto import front_of, hypervolume, onvgr
from surrobench.metrics.prediction import r_squared
from surrobench.problems.aerofoil.geometry import FACTORS
from surrobench.report.table import Table
from surrobench.results.optimisation.quality import normalised

CASES, OBJECTIVES = list("ABCDE"), ["efficiency", "stall_margin"]
SAMPLE = 273
IFR = ["ifr+quadratic", "ifr+ann-25", "ifr+ann-10"]


def blocks(studies):
    for make in (hypervolumes, savings, indices, baseline_gain, fits, networks):
        yield make(studies)
    yield from claims(studies)


def on_surrogates(studies):
    """(a row's label, its results, its method) for each method with a surrogate."""
    for study in ("ccd", "lhs", "ehvi"):
        runs = studies[study].runs
        for method in runs.loc[runs["surrogate"] != "", "method"].unique():
            yield method + ", lhs" * (study == "lhs"), studies[study], method


def hypervolumes(studies):
    def after(results, method, calls):
        return pd.concat({case: results.progress(case).loc[method, calls] for case in CASES})

    def wins(method, own, calls):
        return "" if method == "nsga2" else str((own > scores["nsga2", calls]).sum())

    direct = studies["direct"]
    plain = [("random", 400), ("nsga2", 200), ("nsga2", 400), ("nsga2", 673), ("nsga2", 800)]
    scores = {(method, calls): after(direct, method, calls) for method, calls in plain}
    for label, results, method in on_surrogates(studies):
        calls = results.runs.query("method == @method")["evaluations"].max()
        scores[label, calls] = after(results, method, calls)
    rows = [
        {"method": method, "calls": calls, **own.groupby(level=0).median()}
        | {f"wins, {n}": wins(method, own, n) for n in (400, 673, 800)}
        for (method, calls), own in scores.items()
    ]
    best = ", ".join(f"{hypervolume(normalised(s.front, s)):.3f}" for s in direct.scales.values())
    caption = (
        f"Medians over seeds. The shipped reference fronts have {best}, and are not proven "
        "optimal. Calls include the initial sample; lhs marks a Latin hypercube in its place. "
        f"Wins count the runs, of {len(scores['nsga2', 800])}, that beat nsga2 after that many "
        "calls in the same case with the same seed."
    )
    better = dict.fromkeys(CASES, "max")
    return Table("hypervolumes", "True hypervolume", caption, pd.DataFrame(rows), better)


def savings(studies):
    direct, rows = studies["direct"], []
    for label, results, method in on_surrogates(studies):
        for case, contest in zip(CASES, direct.contests, strict=True):
            curves = results.progress(case).loc[method], direct.progress(case).loc["nsga2"]
            found, sample = saving(contest, *curves), 0 if method == "ehvi" else SAMPLE
            if np.isfinite(found.calls):
                ways = {"sample free": 0, "sample shared": 1 / len(CASES), "sample paid": 1}
                rows.append(
                    {"method": label, "case": case, "calls": int(found.calls)}
                    | {"nsga2's calls": int(found.baseline_calls)}
                    | {
                        way: round(100 * (found.share + (1 - paid) * sample / found.baseline_calls))
                        for way, paid in ways.items()
                    }
                )
    caption = (
        "Calls by which half of the runs reach the hypervolume that half of nsga2's 800-call runs "
        f"end with, and the saving in % if the {SAMPLE}-point sample is free, shared by five cases "
        "or paid for by one. A method and case with no row did not get there. ehvi pays for its "
        "own design in every column."
    )
    return Table("savings", "Calls saved", caption, pd.DataFrame(rows))


def indices(studies):
    def paper(frame):
        direct, ccd = (getattr(studies[study], frame) for study in ("direct", "ccd"))
        return pd.concat([direct[direct["method"] == "nsga2"], ccd[ccd["method"].isin(IFR)]])

    runs, fronts = paper("runs").set_index(["problem", "seed", "method"]), paper("fronts")
    for (case, seed), rivals in fronts.groupby(["problem", "seed"]):
        each = {method: -own[OBJECTIVES].to_numpy() for method, own in rivals.groupby("method")}
        runs.loc[[(case, seed, method) for method in each], "onvgr"] = onvgr(list(each.values()))
    names = {"onvgr": "ONVGR", "hyperarea": "H", "spacing": "Sp", "spread": "OS"}
    frame = runs.groupby(["problem", "method"], sort=False)[list(names)].median().reset_index()
    frame = frame.sort_values("problem", kind="stable").rename(columns=names | {"problem": "case"})
    caption = (
        "Medians over seeds; nsga2 has 800 calls and ifr 673. ONVGR is the share of these four "
        "methods' joint front, H the hypervolume, Sp the spacing and OS the overall spread. Bold "
        "is best in its case, italic worst."
    )
    better = {"ONVGR": "max", "H": "max", "Sp": "min", "OS": "max"}
    return Table("indices", "The paper's table 5", caption, frame, better, within=["case"])


def baseline_gain(studies):
    calls, parts = studies["direct"].evaluations.query("method == 'nsga2'"), {}
    for when, some in {"first": calls[calls["evaluation"] <= 40], "last": calls}.items():
        best = some.loc[some.groupby(["problem", "seed"])["efficiency"].idxmax()]
        for name in OBJECTIVES:
            parts[f"{name}, {when}"] = best.groupby("problem")[name].median()
    caption = "In the first generation and after the last; medians over seeds."
    frame = pd.DataFrame(parts).sort_index(axis=1).reset_index(names="case")
    return Table("baseline-gain", "The most efficient design of nsga2", caption, frame)


def fits(studies):
    results = studies["accuracy"]
    frame = results.runs.pivot_table("r2", ["output", "method"], "design", "median", sort=False)
    frame = frame.add_suffix(", whole box")
    sample = results.evaluations.query("design == 'ccd' and seed == 0").dropna(subset=OBJECTIVES)
    X = sample[[each.name for each in results.problems["aerofoil"].variables]].to_numpy()
    models = {f"ann-{n}": sb.surrogate("ann", hidden=n) for n in (10, 25)}
    own = [
        r_squared(y := sample[output].to_numpy(), model.fit(X, y).predict(X))
        for output, method in frame.index
        for model in [models.get(method) or sb.surrogate(method)]
    ]
    frame.insert(0, "ccd, own points", np.ravel(own))
    caption = (
        f"R² after training on {SAMPLE} points of the eight factors: on those same points, and on "
        "1,000 others over the whole box (medians over seeds)."
    )
    better = dict.fromkeys(frame.columns[1:], "max")
    return Table("fits", "The paper's table 4", caption, frame.reset_index(), better, ["output"])


def networks(studies):
    r2 = studies["networks"].runs.groupby("method", sort=False)["r2"].mean()
    layers = r2.index.to_series().str.partition(" x ")
    frame = r2.set_axis([layers[0], layers[2].replace("", "none")]).unstack(sort=False)
    caption = (
        "R² over the whole box, as the mean of both objectives, after training on the central "
        "composite design. A column gives the second layer. Each is one network an objective."
    )
    return Table("networks", "Neurons", caption, frame.reset_index(names="first layer"))


def claims(studies):
    """How far the last predictions were from the truth, and what the final fronts are made of."""
    distances, natures = [], []
    box = pd.Series({each.name: each.high - each.low for each in FACTORS})
    for label, results, method in on_surrogates(studies):
        if method == "ehvi":
            continue
        said = results.predictions[results.predictions["method"] == method]
        miss = said[said["final"]].eval("miss = predicted - true")
        miss = miss.pivot(index=["problem", "seed", "point"], columns="output", values="miss")
        row = {"method": label}
        for case, scales in results.scales.items():
            length = np.hypot(
                *(miss.loc[case, OBJECTIVES] / (scales.ideal - scales.nadir)).T.values
            )
            row[case] = pd.Series(length, miss.loc[case].index).groupby("seed").mean().median()
        distances.append(row)

        paid = results.evaluations.query("method == @method and evaluation > @SAMPLE")
        fronts = [
            own.iloc[front_of(-own[OBJECTIVES].to_numpy())]
            for _, own in paid.groupby(["problem", "seed"])
        ]
        curves = results.curves[results.curves["method"] == method]
        pc = curves.groupby(["problem", "seed"])[[f"pc_{name}" for name in OBJECTIVES]].min()
        natures.append({
            "method": label,
            "runs with Pc under 0.9": int((pc.min(axis=1) < 0.9).sum()),
            "failed (%)": 100 * said["true"].isna().mean(),
            "variety": np.median([(own[box.index].agg(np.ptp) / box).mean() for own in fronts]),
            "t against efficiency": np.nanmedian(
                [own["t"].corr(own["efficiency"], "spearman") for own in fronts if len(own) > 2]
            ),
        })  # fmt: skip
    caption = (
        "The mean distance from a run's last predictions to their true values, where the reference "
        "front spans 1 in each objective; medians over seeds."
    )
    yield Table("distances", "How false the front is", caption, pd.DataFrame(distances))
    caption = (
        "Over all cases and seeds. Pc is the least of either objective in any generation or round. "
        "Failed is of all predicted designs. Along the true front of what a run proposed, variety "
        "is the mean share of a variable's range that is used, and the last column is the rank "
        "correlation of thickness with efficiency (both are medians)."
    )
    yield Table("natures", "Predictions and shapes", caption, pd.DataFrame(natures), digits=2)
