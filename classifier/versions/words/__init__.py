"""Telling words, and the word lists that steer a model."""
