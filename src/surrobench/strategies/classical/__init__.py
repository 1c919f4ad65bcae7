"""Methods without a surrogate: one driver (method.py), and a `search` each."""
