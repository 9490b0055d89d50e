"""Loaded models, stored answers, thresholds, auto-tagging and its audits."""
