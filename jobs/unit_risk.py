"""spark-submit entry for `procrisk unit-risk`; it takes the same options."""

from procrisk.cli.main import submit

if __name__ == "__main__":
    submit("unit-risk")
