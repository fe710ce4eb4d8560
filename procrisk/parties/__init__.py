"""Who the buyers and suppliers are, and which of them are sanctioned."""
