"""Calibration, thresholds, and checks for out-of-distribution texts and shifted batches."""
