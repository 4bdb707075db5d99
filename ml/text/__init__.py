"""What is computed from a text by itself."""
