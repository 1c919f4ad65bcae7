"""A problem or a surrogate by its name."""

from typing import Any

from surrobench.core.problem import Problem
from surrobench.study.entry import make_problem


def problem(name: Any, /, **options: Any) -> Problem:
    """Build a problem: `problem("zdt1", dimension=6).evaluate(designs)`.

    Parameters
    ----------
    name : A built-in name, a problem file, "file.py:object" or a `Problem`.
    **options : The problem's own, which `surrobench show NAME` lists.

    Returns
    -------
    The `Problem`.
    """
    return make_problem(name, **options)


def surrogate(name: Any, /, **options: Any) -> Any:
    """Build a surrogate: `surrogate("gp").fit(X, y).predict(X_new)`.

    Parameters
    ----------
    name : A built-in name, or "file.py:object".
    **options : The surrogate's own, which `surrobench show NAME` lists.

    Returns
    -------
    An unfitted scikit-learn regressor.
    """
    from surrobench.surrogates.make import make_surrogate

    return make_surrogate(name, **options)
