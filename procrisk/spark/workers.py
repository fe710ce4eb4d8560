"""For Python code that runs inside Spark's tasks."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_cycle_collection() -> Iterator[None]:
    """Parsed JSON has no cycles, but so many containers that looking for them takes longer than parsing."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
