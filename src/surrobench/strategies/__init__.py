"""How to spend evaluations.

A strategy is a callable of `(oracle, rng)`. A built-in one is a frozen dataclass whose fields are
its options. One with a `surrogate` field is crossed with a study's surrogates, and one with a
method `refuses(oracle)` returns from it the reason why it cannot take a problem, or None.
"""

from surrobench.core.registry import Registry

STRATEGIES = Registry("strategy", __name__, {
    "auto": ("auto.strategy:Auto", "Our best for any problem: global and local model-based steps"),
    "cheap-then-check": ("cheap_then_check:CheapThenCheck", "Optimise the cheapest fidelity level, then check its best designs"),
    "random": ("random_search:RandomSearch", "Uniform random designs: the control"),
    "nsga2": ("nsga2:Nsga2", "The genetic algorithm NSGA-II, on the simulator itself"),
    "nec": ("model_based.nec:NoEvolutionControl", "No evolution control: fit once, evolve on the surrogate, check the final front"),
    "ifr": ("model_based.ifr:IndirectFitnessReplacement", "Indirect fitness replacement: evolve on the surrogate, evaluate the best, refit"),
    "ei": ("model_based.ei:ExpectedImprovement", "Log expected improvement: calls where the best value should gain most; one objective"),
    "ehvi": ("model_based.ehvi:ExpectedHypervolumeImprovement", "Expected hypervolume improvement: calls where the front should gain most"),
    "refine": ("model_based.refine:Refine", "Fit, optimise, validate, shrink the region"),
    "parego": ("model_based.parego:Parego", "Expected improvement of a random scalarisation"),
    "k-rvea": ("model_based.k_rvea:KRvea", "Reference-vector evolution on the surrogates"),
    "turbo": ("model_based.turbo:Turbo", "Thompson sampling in a trust region"),
    "dycors": ("model_based.dycors:Dycors", "Perturbs ever fewer coordinates of the best design"),
    "grid": ("classical.grid:Grid", "The finest full grid that the budget pays for"),
    "steepest-descent": ("classical.descent:SteepestDescent", "Down the finite-difference gradient, with a halving line search"),
    "conjugate-gradient": ("classical.scipy_gradient:ConjugateGradient", "SciPy's nonlinear conjugate gradients"),
    "newton": ("classical.scipy_gradient:Newton", "SciPy's Newton-CG on a finite-difference Hessian"),
    "bfgs": ("classical.scipy_gradient:Bfgs", "SciPy's quasi-Newton method"),
    "sqp": ("classical.scipy_gradient:Sqp", "Sequential quadratic programming: SciPy's SLSQP"),
    "slp": ("classical.slp:Slp", "Sequential linear programming within move limits"),
    "feasible-directions": ("classical.descent:FeasibleDirections", "Zoutendijk's descent inside the constraints"),
    "gradient-projection": ("classical.descent:GradientProjection", "Rosen's descent along the constraints"),
    "nelder-mead": ("classical.pattern:NelderMead", "SciPy's simplex search"),
    "hooke-jeeves": ("classical.pattern:HookeJeeves", "Pattern search along the axes"),
    "annealing": ("classical.annealing:Annealing", "SciPy's generalised simulated annealing"),
    "ga": ("classical.populations:GeneticAlgorithm", "pymoo's genetic algorithm"),
    "de": ("classical.populations:DifferentialEvolution", "pymoo's differential evolution"),
    "pso": ("classical.populations:ParticleSwarm", "pymoo's particle swarm"),
    "cma-es": ("classical.cma_es:CmaEs", "Covariance matrix adaptation, restarted with larger populations"),
    "memetic": ("classical.populations:Memetic", "A genetic algorithm whose best child is polished by SQP"),
    "ant-colony": ("classical.archives:AntColony", "Gaussians around a ranked archive"),
    "harmony-search": ("classical.archives:HarmonySearch", "Recombines a memory of good designs, coordinate by coordinate"),
    "cobyqa": ("peers.cobyqa:Cobyqa", "SciPy's trust-region method on quadratic models, restarted"),
    "least-squares": ("peers.least_squares:LeastSquares", "SciPy's least_squares on the residuals of a match, restarted"),
    "lq-cma-es": ("peers.lq_cma_es:LqCmaEs", "CMA-ES with a linear or quadratic surrogate"),
    "bads": ("peers.bads:Bads", "PyBADS: mesh adaptive direct search with a local process (extra 'peers')"),
    "botorch": ("peers.botorch_ei:Botorch", "BoTorch's log EI, or qLogNEHVI for several objectives (extra 'peers')"),
    "skopt": ("peers.skopt_ei:Skopt", "scikit-optimize's gp_minimize with plain EI"),
    "optuna-gp": ("peers.optuna_samplers:OptunaGp", "Optuna's GPSampler (extra 'peers')"),
    "optuna-tpe": ("peers.optuna_samplers:OptunaTpe", "Optuna's TPESampler (extra 'peers')"),
    "egobox": ("peers.egobox_egor:Egobox", "egobox's Egor (extra 'peers')"),
})  # fmt: skip
