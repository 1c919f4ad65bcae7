"""The user's own simulator: a problem file, with its command, function or table."""
