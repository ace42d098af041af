"""Briefs, notes and comments as HTML that is safe to put into a page."""
