"""Importing what users already have: sites, targets, labels and embeddings."""
