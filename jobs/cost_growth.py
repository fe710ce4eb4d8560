"""spark-submit entry for `procrisk cost-growth`; it takes the same options."""

from procrisk.cli.main import submit

if __name__ == "__main__":
    submit("cost-growth")
