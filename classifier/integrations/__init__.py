"""Feeds, WordPress, webhook delivery, and the one door for outbound requests."""
