"""A WordPress site both ways, through its own REST API."""
