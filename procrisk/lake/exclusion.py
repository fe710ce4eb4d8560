"""Keeping a second job out of a lake on this machine."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from procrisk.errors import ProcriskError
from procrisk.lake.location import Location


@contextmanager
def exclusively(location: Location) -> Iterator[bool]:
    """Lock the lake's folder until the block or the process ends. Yields False where no such lock exists."""
    if (folder := location.folder) is None:
        yield False
        return
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    handle = os.open(folder, os.O_RDONLY)
    try:
        is_locked = _locked(handle, location)
        try:
            yield is_locked
        finally:
            # A mistyped command must not leave a lake behind. Only an empty folder goes.
            if is_new:
                with suppress(OSError):
                    folder.rmdir()
    finally:
        os.close(handle)


def _locked(handle: int, location: Location) -> bool:
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise ProcriskError(
            f"Another job is running on {location.name}. This one changed nothing; run it again when that one ends."
        ) from None
    except OSError:
        return False
    return True
