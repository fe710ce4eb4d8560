"""The jars of Delta Lake and SynapseML, fetched once into a cache of their own.

`spark.jars.packages` would resolve them again at every start, and fails on a half-filled `~/.m2`.
"""

import logging
import os
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path
from xml.sax.saxutils import quoteattr

from procrisk.errors import ProcriskError
from procrisk.spark.java import find_java
from procrisk.text import without_secrets

# The other dependencies are parts of Spark, whose own versions must win, or of features that procrisk does not use.
_GROUPS_TO_KEEP = (
    "io.delta",
    "io.unitycatalog",
    "com.microsoft",
    "io.spray",
    "org.scalactic",
    "org.apache.httpcomponents-httpmime",
    "org.apache.hadoop-hadoop-aws",
    "com.amazonaws",
    "software.amazon",
)
_FETCH_SECONDS = 600

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    """Where the jars and Spark's log are kept."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "procrisk")
    return Path(os.environ.get("PROCRISK_CACHE") or default).expanduser().absolute()


def spark_release() -> str:
    """The installed Spark's release, such as `4.3`."""
    return ".".join(_installed_version("pyspark").split(".")[:2])


def needed_jars(with_s3: bool = False) -> list[Path]:
    """Return the jars for the installed Spark, Delta and SynapseML, fetching them on first use."""
    release = spark_release()
    delta = "delta-spark_2.12" if release.startswith("3.") else f"delta-spark_{release}_2.13"
    jars = _jars_of("io.delta", delta, _installed_version("delta-spark"))
    # SynapseML's builds for Spark 4 are not on Maven Central.
    if release.startswith("3.") and any(metadata.distributions(name="synapseml")):
        jars += _jars_of("com.microsoft.azure", "synapseml-lightgbm_2.12", _installed_version("synapseml"))
    if with_s3:
        hadoop = _spark_jar("hadoop-client-api").stem.rpartition("-")[2]
        jars += _jars_of("org.apache.hadoop", "hadoop-aws", hadoop)
    return jars


def _spark_jar(name: str) -> Path:
    return next(Path(str(metadata.distribution("pyspark").locate_file("pyspark/jars"))).glob(f"{name}-*.jar"))


def _jars_of(group: str, artifact: str, version: str) -> list[Path]:
    folder = cache_folder() / f"{artifact}-{version}"
    if not any(folder.glob("*.jar")):
        _fetch(group, artifact, version, folder)
    return sorted(folder.glob("*.jar"))


def _installed_version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        raise ProcriskError(f'{package} is not installed. In procrisk\'s folder, run: pip install ".[all]"') from None


def _fetch(group: str, artifact: str, version: str, folder: Path) -> None:
    java = find_java(spark_release())
    ivy = _spark_jar("ivy")
    mirror = os.environ.get("PROCRISK_MAVEN_URL")
    log.info("Fetching jars, once, into %s ...", folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        root = f"root={quoteattr(mirror)}" if mirror else ""
        Path(scratch, "settings.xml").write_text(
            '<ivysettings><settings defaultResolver="maven"/><resolvers>'
            f'<ibiblio name="maven" m2compatible="true" {root}/></resolvers></ivysettings>'
        )
        command = [java, "-jar", str(ivy), "-settings", "settings.xml", "-cache", str(Path(scratch, "ivy"))]
        command += ["-dependency", group, artifact, version, "-confs", "default"]
        command += ["-retrieve", "jars/[organisation]-[artifact]-[revision].[ext]"]
        try:
            subprocess.run(command, cwd=scratch, capture_output=True, check=True, timeout=_FETCH_SECONDS)
        except subprocess.SubprocessError:
            raise ProcriskError(
                f"Could not fetch {group}:{artifact}:{version} from {without_secrets(mirror or 'Maven Central')}. "
                "Check the network, set PROCRISK_MAVEN_URL to a Maven mirror, or run `procrisk jars` on a "
                f"connected machine and copy those files into {folder}."
            ) from None
        for jar in Path(scratch, "jars").iterdir():
            if not jar.name.startswith(_GROUPS_TO_KEEP):
                jar.unlink()
        # One rename, so that neither a crash nor a second process sees half of the jars.
        if not any(folder.glob("*.jar")):
            Path(scratch, "jars").replace(folder)
