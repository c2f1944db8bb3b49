"""A generated survey with known truth."""
