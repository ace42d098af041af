"""Everything that will not move without a person. `rule.py` says what that is."""
