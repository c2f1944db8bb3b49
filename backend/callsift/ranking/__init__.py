"""Ranking an archive's segments, by scanning them with linear scorers."""
