"""Starting or joining a Spark session that has Delta Lake."""
