"""The stages of a gated card, and the conditions for each. Every card rule must respect these.

state           reaching a card's gate and its board's policy
scope, clauses  the tests that a move must pass
independence    who may review a card
transitions     what follows from any change to a gated card; `cards/changes.py` calls it

`cards/gated_moves.py` holds the ordinary writes to these rules, and `gates/` has the writes that only gated cards have.
"""
