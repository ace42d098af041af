"""A card's branch, and the queue that lands it. Gateways do the git, and report here. docs/landing.md has the whole.

cards/hand_ins.py is the part that every write to a card goes through.
"""
