"""The one way that tags change, with its history, undo and bulk changes."""
