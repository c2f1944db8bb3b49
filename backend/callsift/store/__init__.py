"""The catalogue and the embedding shards. No other package holds catalogue SQL."""
