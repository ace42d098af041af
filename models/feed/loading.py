"""How much a subscription's source loads at a time. It holds that for as long as its client does not read."""

# Of rows that can have a text of the longest kind, this many stay under a megabyte.
LOADED_AT_ONCE = 10
