"""Held-out splits, metrics, significance tests and label errors."""
