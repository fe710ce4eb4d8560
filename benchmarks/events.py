"""What Spark did in a run, from its event log."""

import json
from pathlib import Path


def logging_to(folder: Path) -> list[str]:
    options = {"enabled": "true", "dir": folder, "compress": "false", "rolling.enabled": "false"}
    return [f"--set=spark.eventLog.{key}={value}" for key, value in options.items()]


def work_in(folder: Path, lake: Path) -> str:
    events = [json.loads(line) for log in folder.glob("local-*") for line in log.read_text().splitlines()]
    jobs = sum(event["Event"] == "SparkListenerJobStart" for event in events)
    tasks = [event for event in events if event["Event"] == "SparkListenerTaskEnd"]
    shuffles = {task["Stage ID"] for task in tasks if task["Task Type"] == "ShuffleMapTask"}
    longest = max(task["Task Info"]["Finish Time"] - task["Task Info"]["Launch Time"] for task in tasks)
    commits = len(list(lake.glob("*/_delta_log/*.json")))
    return f"{jobs} Spark jobs, {len(shuffles)} shuffles, {commits} Delta commits; longest task {longest / 1000:.1f} s"
