"""Backup, restore and readiness."""
