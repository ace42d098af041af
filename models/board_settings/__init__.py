"""The commands that open a board and change its settings, which span several concepts."""
