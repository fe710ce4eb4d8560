"""Cost-growth risk at award time (X-PRA)."""
