"""spark-submit entry for `procrisk case-profiles`; it takes the same options."""

from procrisk.cli.main import submit

if __name__ == "__main__":
    submit("case-profiles")
