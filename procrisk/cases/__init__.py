"""`case-profiles`: groups of corruption cases, from court judgments or a table."""
