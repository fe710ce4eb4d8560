"""The Delta tables: their schemas, reads, writes and run records."""
