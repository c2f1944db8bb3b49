"""How BirdNET v2.4 cuts a segment into the frames of its two spectrograms."""

FRAMES = 511
SPECTROGRAMS = {"low": (2048, 278), "high": (1024, 280)}
"""Each spectrogram's frame length and hop, in samples."""
