"""What runs print and say. It stays off the write path: it takes no board's lock, and makes no event."""
