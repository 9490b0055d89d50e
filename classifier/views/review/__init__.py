"""The pages of versions, their reports, comparisons and batch evaluations."""
