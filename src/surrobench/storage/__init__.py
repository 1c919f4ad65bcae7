"""The results folder: keys, journals, paid calls, the manifest, and readers of older formats."""
