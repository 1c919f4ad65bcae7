"""Studies of accuracy: fit surrogates to some points, and score them on others."""
