"""spark-submit entry for `procrisk flags`; it takes the same options."""

from procrisk.cli.main import submit

if __name__ == "__main__":
    submit("flags")
