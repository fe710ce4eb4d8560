"""spark-submit entry for `procrisk project-profiles`; it takes the same options."""

from procrisk.cli.main import submit

if __name__ == "__main__":
    submit("project-profiles")
