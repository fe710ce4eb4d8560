"""The command line, which the scripts in jobs/ share."""
