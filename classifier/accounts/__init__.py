"""Accounts, members, tokens and one-time links."""
