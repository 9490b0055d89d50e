"""Reports, and scoring a version on a labelled file."""
