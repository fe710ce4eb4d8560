import socket

import pytest

from procrisk import ProcriskError
from procrisk.spark.jars import needed_jars
from procrisk.spark.java import find_java


def test_missing_java_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.delenv("JAVA_HOME", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ProcriskError, match=r"Java was not found.*OpenJDK 25"):
        find_java("4.3")
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(ProcriskError, match="has no bin/java"):
        find_java("4.3")


@pytest.mark.parametrize(("spark_release", "banner", "major"), [("4.3", "1.8.0_402", 8), ("3.5", "21.0.2", 21)])
def test_the_wrong_java_is_named(monkeypatch, tmp_path, spark_release, banner, major):
    java = tmp_path / "bin" / "java"
    java.parent.mkdir()
    java.write_text(f"#!/bin/sh\necho 'openjdk version \"{banner}\"' >&2\n")
    java.chmod(0o755)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(ProcriskError, match=f"is Java {major}. Spark {spark_release} needs"):
        find_java(spark_release)


@pytest.mark.spark
def test_unreachable_jars_say_what_to_do(monkeypatch, tmp_path):
    # Bound but not listening, so the port is ours and refuses at once.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("PROCRISK_MAVEN_URL", f"http://127.0.0.1:{closed.getsockname()[1]}/")
        monkeypatch.setenv("PROCRISK_CACHE", str(tmp_path))
        with pytest.raises(ProcriskError, match=r"Could not fetch io\.delta.*PROCRISK_MAVEN_URL"):
            needed_jars()
    assert list(tmp_path.iterdir()) == []
