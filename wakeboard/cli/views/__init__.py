"""How each kind of record looks to a person."""
