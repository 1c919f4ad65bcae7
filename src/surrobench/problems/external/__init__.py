"""The user's own simulator: problem files, and calls that are kept, limited and cleaned up."""
