"""The command line, which turns arguments into calls on a workspace and prints the results."""
