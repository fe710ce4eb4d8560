"""Where a lake is: a local folder, a cluster URI, or a catalog schema."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

from procrisk.errors import ProcriskError
from procrisk.settings import Settings

_URI = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+:/")


def local_path(path: str) -> Path | None:
    """The absolute path on this machine, or None for a cluster URI."""
    if path.startswith("file:/"):
        return Path(unquote(urlsplit(path).path))
    return None if _URI.match(path) else Path(path).expanduser().resolve()


def quoted(identifier: str) -> str:
    """An identifier for Spark SQL that stays a name, whatever it holds."""
    return "`" + identifier.replace("`", "``") + "`"


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if path.exists())


@dataclass(frozen=True)
class Location:
    name: str
    is_schema: bool

    @classmethod
    def of(cls, settings: Settings) -> "Location":
        if settings.lake and settings.catalog_schema:
            raise ProcriskError("Both a lake and a schema are set. Give one of --lake and --schema.")
        if settings.catalog_schema:
            return cls(settings.catalog_schema, is_schema=True)
        if not settings.lake:
            raise ProcriskError("No lake is set. Give --lake DIR, or --schema catalog.schema.")
        folder = local_path(settings.lake)
        nearest = folder and _nearest_existing(folder)
        if nearest and not nearest.is_dir():
            raise ProcriskError(f"{nearest} is a file, so {settings.lake} cannot be a lake's folder.")
        return cls(str(folder or settings.lake.rstrip("/")), is_schema=False)

    @property
    def folder(self) -> Path | None:
        """The lake's folder, if it is on this machine."""
        return None if self.is_schema else local_path(self.name)

    @property
    def sql_schema(self) -> str:
        return ".".join(quoted(part.strip("`")) for part in self.name.split("."))

    def check_writable(self) -> None:
        if self.folder and not os.access(_nearest_existing(self.folder), os.W_OK):
            raise ProcriskError(f"You have no permission to write in {_nearest_existing(self.folder)}.")

    def path(self, table: str) -> str:
        # Without its scheme, a local path would mean HDFS on a cluster that has one.
        return f"file:{self.name}/{table}" if self.folder else f"{self.name}/{table}"

    def sql_name(self, table: str) -> str:
        return f"{self.sql_schema}.{quoted(table)}" if self.is_schema else f"delta.{quoted(self.path(table))}"
