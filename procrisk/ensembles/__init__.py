"""Balanced ensembles: sampling, learners, the model format and its registry."""
