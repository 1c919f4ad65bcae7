"""A linear cascade of NACA 65 compressor blades: correlations, measurements and design."""
