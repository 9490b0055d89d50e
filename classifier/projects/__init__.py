"""Projects, their fields, and the fields' labels and keywords."""
