"""A Label Studio of the workspace's own, on this machine only."""
