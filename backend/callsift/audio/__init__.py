"""Decoding, recorder metadata, clips and spectrograms."""
