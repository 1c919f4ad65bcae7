"""Aerofoil sections: the reversible fan blade, and the two-parameter inverse design."""
