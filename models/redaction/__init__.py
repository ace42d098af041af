"""Replacing a text, such as a pasted secret, wherever an organization has stored it."""
