"""Topics found in texts that have no labels."""
