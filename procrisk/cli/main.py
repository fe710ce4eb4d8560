"""The `procrisk` command."""

import logging
import os
import sys
from collections.abc import Sequence

from procrisk.cli.arguments import build_parser
from procrisk.errors import ProcriskError
from procrisk.text import printable, without_secrets

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. It returns on success and raises on failure, as a Databricks wheel task must."""
    options = build_parser().parse_args(arguments)
    from procrisk.cli.commands import execute

    progress = logging.getLogger("procrisk")
    handler = logging.StreamHandler(sys.stderr)
    progress.addHandler(handler)
    progress.setLevel(logging.INFO)
    progress.propagate = False
    try:
        output = execute(options)
        encoding = sys.stdout.encoding or "utf-8"
        print(output.encode(encoding, "replace").decode(encoding), flush=True)
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ProcriskError, OSError) as error:
        message = "\n".join(map(printable, without_secrets(str(error)).splitlines()))
        raise SystemExit(f"procrisk: {message}") from None
    except KeyboardInterrupt:
        raise SystemExit(_INTERRUPTED) from None
    finally:
        progress.removeHandler(handler)


def submit(command: str) -> None:
    """Run one command with the arguments that spark-submit passed to its script."""
    main([command, *sys.argv[1:]])
