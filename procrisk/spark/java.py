"""Finding a Java that the installed Spark runs on."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from procrisk.errors import ProcriskError

# Spark 3.5 starts on Java 21, then fails in its first Arrow function.
_JAVA_FOR_SPARK = {"3.5": (8, 11, 17), "4.0": (17, 21), "4.1": (17, 21)}
_JAVA_FOR_NEWER_SPARK = (17, 21, 25)


def find_java(spark_release: str) -> str:
    """Return the program that Spark will start, having checked its version."""
    supported = _JAVA_FOR_SPARK.get(spark_release, _JAVA_FOR_NEWER_SPARK)
    advice = (
        f"Spark {spark_release} needs Java {' or '.join(map(str, supported))}. Install one, such as "
        f"OpenJDK {max(supported)}, and set JAVA_HOME to its folder."
    )
    home = os.environ.get("JAVA_HOME")
    java = shutil.which("java", path=str(Path(home, "bin")) if home else None)
    if java is None:
        cause = f"JAVA_HOME is {home}, which has no bin/java." if home else "Java was not found."
        raise ProcriskError(f"{cause} {advice}")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
    version = re.search(r'version "(?:1\.)?(\d+)', banner)
    if version is None:
        raise ProcriskError(f"{java} does not run: {banner.strip()} {advice}")
    if int(version[1]) not in supported:
        raise ProcriskError(f"{java} is Java {version[1]}. {advice}")
    return java
