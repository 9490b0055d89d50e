"""Texts to units, words and features."""
