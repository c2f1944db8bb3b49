"""Turning verdicts into labels and recognisers, and choosing what to ask next."""
