"""Best-known fronts that have no formula: one CSV each, of designs and their objectives."""
