"""Measurements that the docs quote. None of this is installed."""
