"""Folders and examples into a workspace."""
