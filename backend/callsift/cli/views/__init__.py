"""How each result is shown."""
