"""The contracts that every other layer shares."""
