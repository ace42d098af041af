"""The runners of coding CLIs. `runner.py` conducts a run, and each CLI has a `CliProcess` that speaks its protocol."""
