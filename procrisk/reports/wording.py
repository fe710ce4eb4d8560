"""Sentences that every output shares."""

NOT_EVIDENCE = "A score is a priority for review. It is never evidence of wrongdoing."
SIMULATED = "These data are SIMULATED. No firm in them exists, and the figures say nothing about real contracts."
