"""Training, evaluating and comparing versions, going live, suspects and words."""
