"""`python -m procrisk`."""

from procrisk.cli.main import main

main()
