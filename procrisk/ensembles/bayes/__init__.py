"""Bayesian classifiers over discretised features: naive, tree-augmented and attribute-weighted."""
