"""Output meant for people."""
