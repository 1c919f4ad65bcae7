"""Surrogate models. Each is a scikit-learn regressor, and its parameters are its options."""

from surrobench.core.registry import Registry

SURROGATES = Registry("surrogate", __name__, {
    "linear": ("polynomial:Linear", "A plane, by least squares"),
    "quadratic": ("polynomial:Quadratic", "A full quadratic, by least squares"),
    "polynomial": ("polynomial:Polynomial", "A polynomial of the degree that leave-one-out prefers"),
    "rbf": ("rbf:Rbf", "Radial basis functions; leave-one-out picks kernel, width and smoothing"),
    "gp": ("gp.regressor:GaussianProcess", "Gaussian process with analytic gradients and warm starts"),
    "kriging": ("gp.regressor:Kriging", "The Gaussian process with a trend"),
    "ann": ("ann:BayesianNetwork", "Neural network, Bayesian-regularised"),
    "pod": ("fields.pod:Pod", "Arrays: proper orthogonal decomposition around any surrogate"),
    "transient": ("fields.transient:Transient", "Arrays: learns a transient in physical time"),
    "sklearn-gp": ("peers.sklearn_gp:SklearnGp", "scikit-learn's Gaussian process"),
    "smt-kriging": ("peers.smt_kriging:SmtKriging", "SMT's kriging (extra 'peers')"),
    "egobox-gp": ("peers.egobox_gp:EgoboxGp", "egobox's Gaussian process (extra 'peers')"),
    "ezyrb": ("peers.ezyrb_rom:Ezyrb", "Arrays: EZyRB's POD + RBF (extra 'peers')"),
})  # fmt: skip
