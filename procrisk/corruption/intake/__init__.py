"""The ingest step: from files to contracts, lists and matches."""
