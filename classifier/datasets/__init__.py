"""Uploads, imports, conflicts, exports and classifying a file."""
