"""Other tools, wrapped to run under the same budget and initial design."""
