"""Running one command, with its time, its stages and the peak memory of all its processes."""

import contextlib
import re
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

_SAMPLE_SECONDS = 2.0
_STAGE = re.compile(r"^(.+) \.\.\.\n  ([\d.]+) s$", re.MULTILINE)


@dataclass(frozen=True)
class Timing:
    seconds: float
    stages: dict[str, float]
    peak_gb: float
    driver_gb: float
    output: str


def timed(command: Sequence[str | Path]) -> Timing:
    """Memory is the proportional set size, which counts a shared page once. The driver is the command's own process."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.monotonic()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT)
        peak = driver = 0.0
        while True:
            with contextlib.suppress(psutil.Error):
                sizes = [each.memory_full_info().pss / 1e9 for each in (process, *process.children(recursive=True))]
                peak, driver = max(peak, sum(sizes)), max(driver, sizes[0])
            with contextlib.suppress(psutil.TimeoutExpired):
                status = process.wait(_SAMPLE_SECONDS)
                break
        seconds = time.monotonic() - start
        output.seek(0)
        text = output.read()
    if status:
        raise SystemExit(f"{command} failed:\n{text[-3000:]}")
    return Timing(seconds, {name: float(took) for name, took in _STAGE.findall(text)}, peak, driver, text)
