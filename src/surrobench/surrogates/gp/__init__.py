"""A Gaussian process: `kernel` and `warp` define it, `likelihood` scores its parameters, `tune`
finds the best, `posterior` predicts with them, and `regressor` speaks the data's units.

Symbols, for n points and d inputs:

    X  (n, d)  inputs, each column scaled to [0, 1]
    Z  (n, d)  the warped inputs, in length scales
    E  (n, 2d) the effects: each warped input, then its square, centred and scaled
    u  (n,)    outputs, scaled to [0, 1]
    w  (n,)    the warped outputs, which are taken to be Gaussian
    H  (n, p)  the trend's basis: a constant, or a constant and X
    K  (n, n)  correlations plus EEᵀ, with the nugget on the diagonal
    L  (n, n)  K's lower Cholesky factor
    θ          ln lengths (d), the inputs' bends (d), ln variance of the lines and of the squares,
               logit roughness, ln nugget, the output's bend
"""
