"""What the news was about: counts, topics and rising stories."""
