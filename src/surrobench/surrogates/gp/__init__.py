"""A Gaussian process: `kernel` and `warp` define it, `likelihood` scores its `parameters` under a
`prior`, `tune` finds the best, `posterior` predicts with them, `calibration` allows for their
error, and `regressor` works in the data's units.

Symbols, for n points and d inputs:

    X  (n, d)  inputs, each column scaled to [0, 1]
    Z  (n, d)  the warped inputs, in length scales; one more column if the kernel is oblique
    E  (n, 3d) the effects: each warped input, its square and its cube, centred and scaled
    u  (n,)    outputs, scaled to [0, 1]
    w  (n,)    the warped outputs, which are taken to be Gaussian
    H  (n, p)  the trend's basis: a constant, or a constant and X
    K  (n, n)  correlations plus EEᵀ, with the nuggets (the noise) on the diagonal
    L  (n, n)  K's lower Cholesky factor
    θ          the hyperparameters: see `parameters.Layout`
"""
