"""A Label Studio of the workspace's own."""
