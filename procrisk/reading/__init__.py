"""The one file reader: from paths to typed rows, on the executors."""
