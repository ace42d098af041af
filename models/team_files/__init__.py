"""What was last applied from team files. The server never sees a file: `wakeboard apply` compares and reports."""
