"""Turn what the user wrote for a surrogate into a fresh estimator."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator
from sklearn.base import clone

from surrobench.core.errors import InputError
from surrobench.core.options import build
from surrobench.surrogates import SURROGATES
from surrobench.surrogates.options import check_parameters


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
    if options:
        fresh.set_params(**options)
    if type(fresh).__module__.startswith(__package__):  # others' annotations may be loose
        check_parameters(fresh)
    return fresh


def inform(estimator: Any, **context: Any) -> Any:
    """`estimator`, given whichever of `context` it, or a part of it, has an unset parameter for."""
    own = estimator.get_params() if hasattr(estimator, "get_params") else {}
    unset = {key: key.rpartition("__")[2] for key, value in own.items() if value is None}
    wanted = {key: context[name] for key, name in unset.items() if name in context}
    return estimator.set_params(**wanted) if wanted else estimator


def _checked(spec: Any) -> Any:
    make_surrogate(spec)
    return spec


# An option that names another surrogate, so that a misspelling is refused before work starts.
Spec = Annotated[Any, AfterValidator(_checked)]
