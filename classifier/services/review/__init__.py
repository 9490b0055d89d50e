"""The steps of the jobs that train, score and compare versions. These modules load NumPy."""
