"""From OCDS releases to contracts, procedures and bids."""
