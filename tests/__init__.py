"""A package, since one dependency installs another of this name."""
