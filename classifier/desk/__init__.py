"""Queues, holds, saving, and the team's figures."""
