"""The report: what was finished in a period, what it cost, and what recovered by itself."""
