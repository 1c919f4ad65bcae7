"""The sets of problems that rivals.py runs, and the rivals.

Each set comes twice. Tuning uses COCO's instances 1 to 5 and seeds from 1000. Reporting uses the
instances 6 to 10, seeds below 1000, and design problems and aerofoil conditions of its own.
"""

from dataclasses import dataclass, field, replace
from importlib import import_module
from pathlib import Path

import numpy as np

import surrobench as sb

RIVALS = {  # each with the library whose version is kept with its curves
    "cobyqa": "scipy",
    "lq-cma-es": "cma",
    "bads": "pybads",
    "botorch": "botorch",
    "optuna-gp": "optuna",
    "optuna-tpe": "optuna",
    "egobox": "egobox",
    "sqp": "scipy",
    "nsga2": "pymoo",
}
ROWS = {  # the sets whose figures are averaged
    "bbob": ["bbob-2", "bbob-5", "bbob-10", "bbob-20"],
    "objectives": ["biobj-5", "design-multi"],
    "constraints": ["constrained-5", "design-single"],
    "noise": ["noisy-5"],
    "integers": ["mixint-5", "mixint-10"],
    "samo-cobra": ["samo"],
    "aerofoil": ["aerofoil"],
    "own": ["own-single", "own-multi"],
}
SEVERAL_OBJECTIVES_CALLS = 60
# Reference point, hypervolume to reach, and SAMO-COBRA's median calls (de Winter et al. 2021).
SAMO_COBRA = {
    "bnh": ((140, 50), 5005.5, 12),
    "tnk": ((3, 3), 7.6568, 11.5),
    "osy": ((0, 386), 95592, 15),
}
# Reynolds number, lift coefficient, and the ideal and nadir of 1500 calls of NSGA-II.
AEROFOILS = {
    "tune": [
        (5.5e5, 0.4, (46.56, 13.49), (20.88, 5.43)),
        (8.5e5, 0.6, (52.14, 12.23), (32.47, 4.57)),
        (1.6e6, 0.6, (60.03, 12.99), (45.16, 6.0)),
    ],
    "report": [
        (5e5, 0.55, (42.74, 12.08), (27.65, 4.59)),
        (9e5, 0.35, (50.91, 14.12), (20.1, 5.92)),
        (1.25e6, 0.62, (57.97, 12.4), (36.54, 5.41)),
        (1.65e6, 0.45, (57.97, 14.2), (36.64, 5.9)),
    ],
}
SPRING = f"{Path(__file__).with_name('spring.py')}:spring"
CEC_2006 = {"g4": 5, "g6": 2, "g9": 7, "g24": 2}  # constrained problems, and their variables
DESIGN_SINGLE = {  # label: variables, name, options
    "tune": {
        "pressure-vessel": (4, "pressure-vessel", {}),
        "spring": (3, SPRING, {}),
        **{g: (d, "pymoo", {"problem": g}) for g, d in CEC_2006.items()},
    },
    "report": {
        name: (d, name, {})
        for name, d in [
            ("three-bar-truss", 2), ("stepped-cantilever", 5), ("speed-reducer", 7),
            ("gas-compressor", 4), ("gear-train", 4),
        ]
    },
}  # fmt: skip
DESIGN_MULTI = {
    "tune": {
        "welded-beam": (4, "welded-beam", {}),
        "car-side-impact": (7, "car-side-impact", {}),
        "zdt3": (4, "zdt3", {"dimension": 4, "instance": 1}),
        "dtlz2-4": (5, "dtlz2", {"dimension": 5, "objectives": 4, "instance": 1}),
        "dtlz2-5": (6, "dtlz2", {"dimension": 6, "objectives": 5, "instance": 1}),
    },
    "report": {
        name: (d, name, {})
        for name, d in [
            ("four-bar-truss", 4), ("two-bar-truss", 3), ("disc-brake", 4),
            ("vehicle-crash", 5), ("rocket-injector", 4), ("water-resource", 3),
        ]
    },
}  # fmt: skip
OWN = {  # our own problems, at 60 calls. Reporting shifts the analytic ones otherwise than tuning
    "own-single": {
        "rastrigin": (3, "rastrigin", {"dimension": 3, "rotate": True}),
        "ackley": (5, "ackley", {"dimension": 5, "rotate": True}),
        "hartmann3": (3, "hartmann3", {}),
        "hartmann6": (6, "hartmann6", {}),
        "rosenbrock": (12, "rosenbrock", {"dimension": 12, "rotate": True}),
        "pressure-vessel": (4, "pressure-vessel", None),
        "spring": (3, SPRING, None),
    },
    "own-multi": {
        "zdt1": (10, "zdt1", {"dimension": 10}),
        "dtlz2": (6, "dtlz2", {"dimension": 6, "objectives": 3}),
        "welded-beam": (4, "welded-beam", None),
    },
}
COCO = {  # the start of a set's name: the suite, and its functions
    "bbob": ("bbob", range(1, 25)),
    "mixint": ("bbob-mixint", range(1, 25)),
    "noisy": ("bbob-noisy", range(101, 131)),
    # Each of the nine objectives under 1, 3 and 9 constraints.
    "constrained": ("bbob-constrained", [f for f in range(1, 55) if (f - 1) % 6 < 3]),
    # Twelve pairs in which each of the ten functions takes part at least twice.
    "biobj": ("bbob-biobj", [1, 4, 12, 16, 23, 30, 33, 36, 39, 47, 52, 54]),
}


@dataclass(frozen=True)
class Case:
    """One run. Runs of the same `problem` differ in their instance, or only in their seed."""

    problem: str
    run: int  # 1 to 5
    seed: int
    dimension: int
    final: int  # the calls at which quality is compared
    budget: int  # the calls of a whole curve
    name: str
    options: dict = field(default_factory=dict, compare=False)
    known: dict = field(default_factory=dict, compare=False)  # fields of the Problem to replace

    def build(self):
        """The problem as it is scored, without noise."""
        return replace(sb.problem(self.name, **self.options), **self.known)

    def as_offered(self, problem):
        """The problem as a strategy meets it."""
        if self.name == "bbob-noisy":
            return _with_cocos_noise(problem, self.seed, **self.options)
        if self.name in SAMO_COBRA:
            pairs = zip(problem.objectives, SAMO_COBRA[self.name][0], strict=True)
            told = [replace(output, worst=worst) for output, worst in pairs]
            return replace(problem, outputs=(*told, *problem.outputs[len(told) :]))
        return problem


def _with_cocos_noise(problem, seed, function, dimension, instance):
    """COCO's own noisy function. Its generator takes no seed, so the seed skips some draws."""
    suite = import_module("cocoex").Suite("bbob-noisy", f"instances: {instance}", "")
    source = suite.get_problem_by_function_dimension_instance(function, dimension, instance)
    for _ in range(seed):
        source(np.zeros(dimension))

    def noisy(designs):
        return {"f": [source(x) for x in np.column_stack(list(designs.values()))]}

    return replace(problem, function=noisy, noisy=True, noise=0.0)


def cases(name, purpose):
    """The runs of a set, for the `purpose` "tune" or "report"."""
    tuning = purpose == "tune"
    return [
        Case(label, run, 1000 * tuning + 100 * run + k, d, final, budget, source, options, known)
        for run in range(1, 6)
        for k, (label, d, final, budget, source, options, known) in enumerate(
            _problems(name, purpose, instance=run if tuning else run + 5)
        )
    ]


def _problems(name, purpose, instance):
    several = SEVERAL_OBJECTIVES_CALLS, SEVERAL_OBJECTIVES_CALLS
    if name == "samo":
        for label, d in [("bnh", 2), ("tnk", 2), ("osy", 6)]:
            yield label, d, *several, label, {}, {}
    elif name == "aerofoil":
        for re, cls, ideal, nadir in AEROFOILS[purpose]:
            given = {"re": re, "cls": cls}, {"ideal": ideal, "nadir": nadir}
            yield f"re{re:.0f}-cl{cls}", 6, *several, "reversible-aerofoil", *given
    elif name == "design-multi":
        for label, (d, source, options) in DESIGN_MULTI[purpose].items():
            yield label, d, *several, source, options, {}
    elif name in OWN:
        shift = {"instance": 1 if purpose == "tune" else 2}
        for label, (d, source, options) in OWN[name].items():
            yield label, d, *several, source, {} if options is None else options | shift, {}
    elif name == "design-single":
        for label, (d, source, options) in DESIGN_SINGLE[purpose].items():
            yield label, d, 20 * d, 20 * d, source, options, {}
    else:
        kind, _, size = name.partition("-")
        (suite, functions), d = COCO[kind], int(size)
        calls = {"bbob": (20 * d, 50 * d), "biobj": several}.get(kind, (20 * d, 20 * d))
        for f in functions:
            yield (
                f"f{f}",
                d,
                *calls,
                suite,
                {"function": f, "dimension": d, "instance": instance},
                {},
            )
