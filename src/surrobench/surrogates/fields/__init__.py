"""Surrogates of arrays: histories and fields."""
