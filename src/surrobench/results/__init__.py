"""Stored records as frames and scores."""
