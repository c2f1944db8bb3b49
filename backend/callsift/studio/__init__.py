"""Everything that talks to Label Studio, or that Label Studio calls."""
