"""Check what the user wrote against a signature or a pydantic model.

Importing pydantic is a third of a worker's start, so it waits until there is something to check.
"""

import inspect
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from surrobench.core.errors import InputError, unknown

if TYPE_CHECKING:
    from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound="BaseModel")


def parameters(factory: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The named parameters of a function or class, with their defaults and annotations."""
    found = inspect.signature(factory).parameters
    return {k: p for k, p in found.items() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


def check_options(factory: Callable[..., Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """`options` as `factory` takes them: known by name, and of the annotated type and range."""
    known = parameters(factory)
    open_ended = any(
        p.kind is p.VAR_KEYWORD for p in inspect.signature(factory).parameters.values()
    )
    checked = dict(options)
    for key, value in options.items():
        if key not in known:
            if open_ended:
                continue
            raise unknown("option", key, known)
        annotation = known[key].annotation
        if annotation in (inspect.Parameter.empty, Any) or isinstance(annotation, str):
            continue
        from pydantic import ConfigDict, TypeAdapter, ValidationError

        config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
        try:
            adapter: Any = TypeAdapter(tuple[annotation], config=config)  # type: ignore[valid-type]
            (checked[key],) = adapter.validate_python((value,))
        except ValidationError as error:
            reasons = dict.fromkeys(each["msg"].lower() for each in error.errors())
            raise InputError(f"option {key} = {value!r}: {', or '.join(reasons)}") from None
    return checked


def build(factory: Callable[..., Any], options: Mapping[str, Any]) -> Any:
    """Call `factory` with checked options."""
    checked = check_options(factory, options)
    for key, parameter in parameters(factory).items():
        if parameter.default is parameter.empty and key not in checked:
            raise InputError(f"option {key!r} is needed")
    return factory(**checked)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def explain(error: "ValidationError", model: "type[BaseModel]") -> InputError:
    """The first of pydantic's complaints about `model`, as one line."""
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    if first["type"] == "extra_forbidden":
        return unknown("key", first["loc"][-1], model.model_fields)
    reason = first["msg"].removeprefix("Value error, ")
    if not first["loc"]:
        return InputError(reason)
    if first["type"] == "missing":
        return InputError(f"key {first['loc'][0]!r} is needed")
    return InputError(
        f"{first['loc'][0]} = {first['input']!r:.60}: {reason[0].lower()}{reason[1:]}"
    )


def validate(model: type[Model], data: Mapping[str, Any], where: str) -> Model:
    """`data` as a `model`, or an error that starts with `where`."""
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{where}: {explain(error, model)}") from None
