"""Getting a model to the executors. A paper-sized one weighs over a gigabyte, too much to copy about in memory."""

import mmap
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import IO
from weakref import WeakKeyDictionary

from pyspark.sql import SparkSession

from procrisk.ensembles.model import Ensemble
from procrisk.ensembles.storage import write_member
from procrisk.spark.session import is_connect

# Up to this size, members travel inside the task's function.
INLINE_BYTES = 64 * 2**20

_sent: WeakKeyDictionary[SparkSession, set[str]] = WeakKeyDictionary()
# Spark serves a file from where it lies, for as long as the session lives.
_outbox = lru_cache(maxsize=1)(lambda: tempfile.TemporaryDirectory(prefix="procrisk-"))


@dataclass(frozen=True)
class Parcel:
    """A model as it goes into a task. With `sizes`, its members are in a file that Spark has distributed."""

    model: Ensemble
    sizes: list[list[int]] | None = None

    def open(self) -> Ensemble:
        if self.sizes is None:
            return self.model
        from pyspark import SparkFiles

        # Mapped, so that all the workers on a machine share one copy.
        with Path(SparkFiles.get(self.model.members_id)).open("rb") as file:
            members = iter(_mapped(file, list(chain(*self.sizes))))
        return replace(self.model, members=[[next(members) for _ in fold] for fold in self.sizes])


def parcel_of(model: Ensemble, spark: SparkSession) -> Parcel:
    sizes = [[len(member) for member in fold] for fold in model.members]
    if sum(chain(*sizes)) <= INLINE_BYTES:
        return Parcel(replace(model, members=[[bytes(member) for member in fold] for fold in model.members]))
    if model.members_id not in _sent.setdefault(spark, set()):
        file = Path(_outbox().name, model.members_id)
        with file.open("wb") as content:
            for member in chain(*model.members):
                write_member(content, member)
        if is_connect(spark):
            spark.addArtifacts(str(file), file=True)
        else:
            spark.sparkContext.addFile(file.as_uri())
        _sent[spark].add(model.members_id)
    return Parcel(replace(model, members=[]), sizes)


def spooled(members: Iterable[bytes]) -> list[memoryview]:
    """Keep members on disk as they arrive."""
    with tempfile.TemporaryFile() as file:
        sizes = [file.write(member) for member in members]
        file.flush()
        return _mapped(file, sizes)


def _mapped(file: IO[bytes], sizes: Sequence[int]) -> list[memoryview]:
    content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return [content[start:end] for start, end in pairwise([0, *accumulate(sizes)])]
