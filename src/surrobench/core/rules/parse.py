"""A rule's text as arithmetic on arrays of floats. Python parses it, and never runs it."""

import ast
import math
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from surrobench.core.errors import InputError, unknown
from surrobench.core.space import Variable
from surrobench.core.types import Array

MAX_RULES, MAX_CHARACTERS = 100, 2000
# By how much a rule may be missed, as a share of the size of its terms:
ROUND_OFF = 1e-12  # so that 0.1 + 0.2 <= 0.3
SIX_DIGITS = 5e-6  # in a table, whose numbers may have been rounded

FUNCTIONS: dict[str, np.ufunc] = {
    "sqrt": np.sqrt, "exp": np.exp, "log": np.log, "log10": np.log10, "abs": np.abs,
    "sin": np.sin, "cos": np.cos, "tan": np.tan, "min": np.minimum, "max": np.maximum,
}  # fmt: skip
_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.Pow: np.power, ast.USub: np.negative, ast.UAdd: np.positive,
}  # fmt: skip
_SIGNS = str.maketrans({"^": "**", "≤": "<=", "≥": ">=", "−": "-", "\n": " ", "#": "?"})
_NAME = re.compile(r"`([^`]*)`|(?<![\w.])[^\W\d]\w*")
_GRAMMAR = (
    f"write numbers, variables, + - * / ^, brackets and {', '.join(FUNCTIONS)}, compared by "
    "<=, >=, <, > or ==; put a name with spaces or signs in `backticks`"
)

Step = float | str | tuple[np.ufunc, int]  # a number, a variable, or a function of so many values


@dataclass(frozen=True, eq=False)
class Rule:
    """One comparison, as an excess that is to be 0 (`equal`), below 0 (`strict`) or at most 0."""

    text: str
    steps: tuple[Step, ...]  # that compute the excess, in postfix order
    equal: bool
    strict: bool
    least_size: float = 0.0  # the terms of an equality may all vanish, but not their round-off

    @property
    def names(self) -> set[str]:
        return {each for each in self.steps if isinstance(each, str)}

    def excess(self, values: Mapping[str, Any]) -> tuple[Array, Array]:
        """The excess, and the size of the terms that cancel in it."""
        stack: list[tuple[Any, Any]] = []
        with np.errstate(all="ignore"):
            for step in self.steps:
                if not isinstance(step, tuple):
                    value = np.asarray(values[step] if isinstance(step, str) else step, float)
                    stack.append((value, np.abs(value)))
                    continue
                function, count = step
                given, sizes = zip(*stack[-count:], strict=True)
                value = reduce(function, given) if count > 1 else function(*given)
                if function in (np.add, np.subtract):
                    size = sizes[0] + sizes[1]
                else:
                    size = sizes[0] * sizes[1] if function is np.multiply else np.abs(value)
                stack[-count:] = [(value, size)]
        return stack[0][0], stack[0][1] + self.least_size

    def holds(self, values: Mapping[str, Any], slack: float = ROUND_OFF) -> Array:
        """It does not where it has no finite value, as for the root of a negative number."""
        excess, size = self.excess(values)
        finite = np.isfinite(excess) & np.isfinite(size)
        size = np.where(finite, size, 0)
        if self.strict:
            return finite & (excess < -ROUND_OFF * size)
        return finite & ((np.abs(excess) if self.equal else excess) <= slack * size)


def parse_rules(texts: Sequence[str], variables: Sequence[Variable]) -> tuple[Rule, ...]:
    """A `Rule` for each comparison; "1 <= x + y <= 2" has two."""
    if len(texts) > MAX_RULES:
        raise InputError(f"there are {len(texts)} rules, and the limit is {MAX_RULES}")
    rules: list[Rule] = []
    for text in texts:
        try:
            rules += _parse(text, {each.name: each for each in variables})
        except InputError as error:
            raise InputError(f"rule {text[:80] + '…' * (len(text) > 80)!r}: {error}") from None
    largest = {
        each.name: max(map(abs, each.choices or (each.low, each.high)))
        for each in variables
        if not each.unordered
    }
    return tuple(
        replace(each, least_size=0.01 * float(each.excess(largest)[1])) if each.equal else each
        for each in rules
    )


def _parse(text: str, variables: Mapping[str, Variable]) -> list[Rule]:
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a rule has at most {MAX_CHARACTERS} characters")
    names: dict[str, str] = {}

    def placeholder(found: re.Match[str]) -> str:
        """A variable may be called `lambda` or `wall thickness`, which Python would not parse."""
        names[key := f"name{len(names)}"] = found[0] if found[1] is None else found[1]
        return f" {key} "

    try:
        with warnings.catch_warnings(action="ignore"):
            source = _NAME.sub(placeholder, text).translate(_SIGNS).strip()
            tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"it cannot be read: {_GRAMMAR}") from None
    if not isinstance(tree, ast.Compare):
        raise InputError(f"it compares nothing: {_GRAMMAR}")
    sides = [_postfix(each, names, variables) for each in (tree.left, *tree.comparators)]
    rules = []
    for sign, (left, right) in zip(tree.ops, pairwise(sides), strict=True):
        if not isinstance(sign, ast.LtE | ast.Lt | ast.GtE | ast.Gt | ast.Eq):
            raise InputError(_GRAMMAR)
        steps = right + left if isinstance(sign, ast.GtE | ast.Gt) else left + right
        kind = isinstance(sign, ast.Eq), isinstance(sign, ast.Lt | ast.Gt)
        rules.append(Rule(text, (*steps, (np.subtract, 2)), *kind))
    if not any(each.names for each in rules):
        raise InputError("it names no variable")
    return rules


def _postfix(
    tree: ast.expr, names: Mapping[str, str], variables: Mapping[str, Variable]
) -> list[Step]:
    """Without recursion, since a long sum is a deep tree."""
    steps: list[Step] = []
    waiting = [tree]
    while waiting:
        match waiting.pop():
            case ast.Constant(int(number) | float(number)):
                steps.append(float(number) if number < 1e308 else math.inf)
            case ast.Name(key) if key in names:
                steps.append(_operand(names[key], variables))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                steps.append((_OPERATORS[type(sign)], 2))
                waiting += [left, right]
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                steps.append((_OPERATORS[type(sign)], 1))
                waiting.append(operand)
            case ast.Call(ast.Name(key), arguments, []) if key in names:
                steps.append((_function(names[key], len(arguments)), len(arguments)))
                waiting += arguments
            case _:
                raise InputError(f"it is not arithmetic: {_GRAMMAR}")
    return steps[::-1]


def _operand(name: str, variables: Mapping[str, Variable]) -> float | str:
    if name not in variables:
        if name == "pi":
            return math.pi
        raise InputError(
            f"{unknown('variable', name, variables)} (a limit on an output is a constraint)"
        )
    if variables[name].unordered:
        raise InputError(f"the choices of {name!r} are not numbers")
    return name


def _function(name: str, count: int) -> np.ufunc:
    if name not in FUNCTIONS:
        raise unknown("function", name, FUNCTIONS)
    if count < 2 if FUNCTIONS[name].nin == 2 else count != 1:
        raise InputError(f"{name} takes {'one value' if FUNCTIONS[name].nin == 1 else 'several'}")
    return FUNCTIONS[name]
