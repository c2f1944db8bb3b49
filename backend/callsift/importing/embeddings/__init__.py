"""Importing embeddings that another program made."""
