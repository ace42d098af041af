"""What each receiver of notifications has been told, and whose turn it is to tell it more. The worker sends them."""
