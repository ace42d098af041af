"""The database, transactions, group commit and batched reads. Nothing here knows of boards, cards or sessions."""
