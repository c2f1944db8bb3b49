"""Everything that knows of Label Studio."""
