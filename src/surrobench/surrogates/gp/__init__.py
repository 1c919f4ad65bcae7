"""A Gaussian process: `kernel` and `warp` define it, `likelihood` tunes it, `posterior` predicts.

Symbols, for n points and d inputs:

    X  (n, d)  inputs, scaled so that each column spans 1
    u  (n,)    outputs, scaled to [0, 1]
    w  (n,)    the warped outputs, which are taken to be Gaussian
    H  (n, p)  the trend's basis: a constant, or a constant and X
    K  (n, n)  correlations, with the nugget on the diagonal
    L  (n, n)  K's lower Cholesky factor
"""
