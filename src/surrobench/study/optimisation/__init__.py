"""Studies with strategies: problems x strategies x surrogates x seeds."""
