"""Reading what has happened on a board."""
