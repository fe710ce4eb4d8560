"""How well a ranking finds the positives."""
