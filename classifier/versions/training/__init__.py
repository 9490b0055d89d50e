"""The training job, step by step. These modules load NumPy."""
