#!/usr/bin/env python3
"""How long the whole of `edgedag place --time-limit` takes. It fails if a median is over its limit."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

EDGEDAG = Path(__file__).resolve().parent.parent / "target/release/edgedag"
GOALS = ("mean", "p95")
BREAKS_LIMITS = 3


def seconds(problem: Path, goal: str, limit: float) -> float:
    flags = ["--goal", goal, "--time-limit", str(limit), "--threads", "1"]
    started = time.perf_counter()
    done = subprocess.run([EDGEDAG, "place", problem, *flags], capture_output=True, check=False)
    if done.returncode not in (0, BREAKS_LIMITS):
        raise SystemExit(done.stderr.decode())
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, nargs="+")
    parser.add_argument("--limits", type=float, nargs="+", default=[0.2, 1], metavar="SECONDS")
    parser.add_argument("--runs", type=int, default=5)
    args, is_late = parser.parse_args(), False
    for problem in args.problems:
        for limit in args.limits:
            for goal in GOALS:
                times = [seconds(problem, goal, limit) for _ in range(args.runs)]
                median = statistics.median(times)
                is_late |= median > limit
                print(
                    f"{problem.stem}, {goal}, {limit} s: {median:.3f} s, at worst {max(times):.3f}"
                )
    raise SystemExit(is_late)


if __name__ == "__main__":
    main()
