"""Induction heating of a gear tooth, after Derouiche et al. (ESAFORM 2021)."""
