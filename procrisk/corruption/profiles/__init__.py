"""What the default model knows of a supplier in a year."""
