"""Storing, searching, filtering and listing documents, and their near-duplicates."""
