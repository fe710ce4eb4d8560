"""Red flags: signs of trouble that need no sanction list."""
