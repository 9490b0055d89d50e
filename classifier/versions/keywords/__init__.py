"""Training and scoring the versions of a keywords field. These modules load NumPy."""
