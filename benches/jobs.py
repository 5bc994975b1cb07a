#!/usr/bin/env python3
"""Places jobs of many replicas at default settings, and sets each against a plain, obvious plan.

GENERATOR is a program that takes KIND SIZE SEED FOLDER, and writes problem.json and plain.json there.
It fails if the first command finds no feasible plan, or one that is worse than the plain plan.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

EDGEDAG = Path(__file__).resolve().parents[1] / "target/release/edgedag"
JOBS = [
    f"{kind}:{size}"
    for kind in ("pipeline", "mixed", "cameras", "planet")
    for size in (48, 160, 490 if kind == "planet" else 1000)
]


def value(plan: dict[str, Any]) -> float:
    return float(plan["goal"]["value"] if plan.get("goal") else plan["cost_ms"])


def cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: list[Any], limit_s: float) -> tuple[dict[str, Any] | None, float, float]:
    """The plan, unless the time ran out, and the seconds on the clock and on all cores."""
    started, used = time.monotonic(), cpu_s()
    try:
        done = subprocess.run(
            [*map(str, command), "--json"], capture_output=True, timeout=limit_s, check=False
        )
        plan = json.loads(done.stdout)
    except subprocess.TimeoutExpired:
        plan = None
    return plan, time.monotonic() - started, cpu_s() - used


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator", type=Path)
    parser.add_argument("--jobs", nargs="+", default=JOBS, metavar="KIND:SIZE")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    parser.add_argument("--commands", nargs="+", type=Path, default=[EDGEDAG], help="to compare")
    parser.add_argument("--limit", type=float, default=120, help="seconds for one run")
    parser.add_argument("--flags", default="", help="for `place`, in one argument")
    given = parser.parse_args()
    losses = 0
    print("| Job | Seed | Command | Plain plan | Found | Against it | Seconds | CPU seconds |")
    for job, seed in ((job, seed) for job in given.jobs for seed in given.seeds):
        with tempfile.TemporaryDirectory() as folder:
            problem, by_hand = Path(folder, "problem.json"), Path(folder, "plain.json")
            generate = [sys.executable, given.generator, *job.split(":"), str(seed), folder]
            subprocess.run(generate, check=True)
            plain, *_ = run(
                [given.commands[0], "simulate", problem, by_hand, "--events", 1000], 600
            )
            if not plain or not plain["feasible"]:
                print(f"| {job} | {seed} | The plain plan breaks a limit |")
                continue
            for nth, command in enumerate(given.commands):
                place = [command, "place", problem, *given.flags.split()]
                plan, seconds, cpu = run(place, given.limit)
                found = value(plan) if plan and plan["feasible"] else float("inf")
                losses += nth == 0 and found > value(plain)
                figures = f"{value(plain):.4f} | {found:.4f} | {found / value(plain) - 1:+.2%}"
                times = f"{seconds:.2f} | {cpu:.2f}"
                print(f"| {job} | {seed} | {command.name} | {figures} | {times} |", flush=True)
    return int(losses > 0)


if __name__ == "__main__":
    sys.exit(main())
