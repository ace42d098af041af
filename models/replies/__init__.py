"""Replies, which a card's assignee is certain to get, and the questions that agents put to people."""
