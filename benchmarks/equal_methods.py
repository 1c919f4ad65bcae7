"""How many of 200 simulated studies name an overall winner. docs/metrics.md has the table."""

import numpy as np
import pandas as pd

from surrobench.analysis.across import mean_ranks
from surrobench.results.base import Contest, Results

STUDIES = [  # methods, problems, seeds, kind
    *[(2, problems, 3, "equal") for problems in (4, 5, 8, 11)],
    *[(2, problems, 10, "equal") for problems in (8, 11)],
    (3, 8, 3, "equal"),
    *[(methods, 11, 10, "equal") for methods in (3, 5)],
    (2, 11, 10, "variants"),
    (2, 11, 10, "apart"),
]


def has_a_winner(scores):
    """From scores of the shape (problems, seeds, methods)."""
    contests = [
        Contest({"problem": i}, "best", pd.DataFrame(each).rename(columns=str))
        for i, each in enumerate(scores)
    ]
    index = pd.MultiIndex.from_product(
        map(range, scores.shape), names=["problem", "seed", "method"]
    )
    runs = index.to_frame(index=False).astype({"method": str}).assign(status="done", reason="")
    return mean_ranks(Results(None, runs, contests, None, None)).winner is not None


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    for methods, problems, seeds, kind in STUDIES:
        studies = rng.normal(size=(200, problems, seeds, methods))
        if kind == "variants":
            studies = studies[:, :1] + 0.1 * studies
        studies[..., 0] -= kind == "apart"
        print(methods, problems, seeds, kind, sum(map(has_a_winner, studies)), flush=True)
