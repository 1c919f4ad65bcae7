"""Strategies that learn from a surrogate: one loop, and a `propose` rule each."""
