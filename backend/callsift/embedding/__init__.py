"""Turning folders of audio, and examples, into embeddings in a workspace."""
