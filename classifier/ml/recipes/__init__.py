"""The ways to train, and the learners that they are made of."""
