"""Linear scorers and the scan."""
