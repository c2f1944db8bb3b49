"""The nouns, and the errors that users see."""
