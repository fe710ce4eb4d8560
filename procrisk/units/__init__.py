"""The risk of management units, by the Bayesian pipeline."""
