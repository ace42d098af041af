"""Each stored record, declared once. Any concept may use any record."""
