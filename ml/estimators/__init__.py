"""Ways to fit logits to features."""
