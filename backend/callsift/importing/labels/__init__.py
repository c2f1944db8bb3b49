"""Turning label tables and sorted clips into verdicts."""
