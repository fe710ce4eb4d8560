"""The timings in docs/desk.md: python -m benchmarks.desk LAKE [COMMAND ...], where the command rewrites that lake"""

import argparse
import re
import statistics
import subprocess
import sys
import time
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil

import procrisk

_ROUNDS = 5


def paths_in(lake: str) -> dict[str, str]:
    def page(kind: str, order: str, suffix: str = "") -> str:
        query = f"SELECT {kind}_id FROM {kind}_scores ORDER BY {order} LIMIT 1"
        return f"/{kind}{suffix}?{urlencode({'id': procrisk.sql(query, lake=lake)[0][0].as_py()})}"

    return {
        "queue": "/",
        "queue of contracts": "/?level=contract&order=money&budget=300",
        "queue, filtered": "/?year=2019&band=low&flag=R010&buyer=a&budget=300",
        "search": "/?search=s",
        "largest supplier": page("supplier", "contracts DESC"),
        "lowest supplier": page("supplier", "risk_score"),
        "largest buyer": page("buyer", "contracts DESC"),
        "contract": page("contract", "risk_score"),
        **{name: f"/{name}" for name in ("awards", "units", "cases", "model", "data")},
        "projects": "/projects?planned_days=400&actual_days=500&total_value=200000",
        "export of 20,000": "/queue.xlsx?level=contract&budget=20000",
        "PDF": page("supplier", "contracts DESC", ".pdf"),
    }


def seconds(url: str) -> float:
    start = time.monotonic()
    urlopen(url).read()
    return time.monotonic() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    paths, start = paths_in(options.lake), time.monotonic()
    command = [sys.executable, "-m", "procrisk", "serve", "--lake", options.lake, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[0] for line in server.stderr or () if (found := re.search(r"http://[\d.:]+", line)))
            size = psutil.Process(server.pid).memory_info().rss / 1e9
            print(f"Ready after {time.monotonic() - start:.1f} s, in {size:.1f} GB")
            for name, path in paths.items():
                print(
                    f"{name}: slowest of {_ROUNDS}, {max(seconds(address + path) for _ in range(_ROUNDS)):.2f} s",
                    flush=True,
                )
            if options.command:
                job, times = subprocess.Popen(options.command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), []
                while job.poll() is None:
                    for path in list(paths.values())[:-2]:
                        times.append(seconds(address + path))
                        time.sleep(2)
                print(
                    f"During a job ({job.returncode}): {len(times)} pages, median "
                    f"{statistics.median(times):.2f} s, slowest {max(times):.2f} s"
                )
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
