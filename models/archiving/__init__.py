"""Putting done cards and idle boards out of the way, and bringing them back."""
