"""The results of studies with strategies."""
