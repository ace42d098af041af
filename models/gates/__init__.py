"""The writes that only gated cards have: planning, submitting, reviewing and forcing. See also `stages/`."""
