"""Turn what the user wrote for a surrogate into a fresh estimator."""

from collections.abc import Mapping
from typing import Any

from sklearn.base import clone

from surrobench.core.errors import InputError
from surrobench.core.options import build
from surrobench.surrogates import SURROGATES


def make_surrogate(spec: Any, /, **options: Any) -> Any:
    """From a name, an import path, a table of `name` and options, a class or an estimator."""
    if isinstance(spec, Mapping):
        if "name" not in spec:
            raise InputError(f"the surrogate {dict(spec)} needs a 'name'")
        given = {key: value for key, value in spec.items() if key != "name"}
        return make_surrogate(spec["name"], **(given | options))
    target = SURROGATES.load(spec) if isinstance(spec, str) else spec
    if isinstance(target, type) or (callable(target) and not hasattr(target, "fit")):
        target, options = build(target, options), {}
    if not (hasattr(target, "fit") and hasattr(target, "predict")):
        raise InputError(f"{spec!r} is not a regressor: it needs fit(X, y) and predict(X)")
    fresh = clone(target, safe=False)
    return fresh.set_params(**options) if options else fresh
