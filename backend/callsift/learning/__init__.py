"""Labels, training and plans."""
