"""Named SQL that finds records by key, for the write path and for batched reads."""
