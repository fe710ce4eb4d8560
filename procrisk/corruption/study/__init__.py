"""The hyper-forest paper's own analysis."""
