#!/usr/bin/env python3
"""Plan quality and wall time of `edgedag place --model thesis` against known costs.

FOLDER holds `best-known.csv` (columns `problem` and `best_known_ms`) and the problems that it
names. Arguments after `--` go to `edgedag place`.
"""

import argparse
import csv
import json
import statistics
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

EDGEDAG = Path(__file__).resolve().parent.parent / "target/release/edgedag"


@dataclass
class Run:
    gap_percent: float
    wall_ms: float
    feasible: bool
    bound_percent: float


def place(problem: Path, best_ms: float, flags: list[str]) -> Run:
    started = time.perf_counter()
    command = [str(EDGEDAG), "place", str(problem), "--model", "thesis", "--json", *flags]
    done = subprocess.run(command, capture_output=True, check=False)
    wall_ms = 1e3 * (time.perf_counter() - started)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr.decode())
    plan = json.loads(done.stdout)
    return Run(
        100 * (plan["cost_ms"] / best_ms - 1),
        wall_ms,
        plan["feasible"],
        100 * plan["lower_bound_ms"] / plan["cost_ms"],
    )


def line(name: str, runs: list[Run]) -> str:
    gaps, walls = [run.gap_percent for run in runs], [run.wall_ms for run in runs]
    return (
        f"{name:24} feasible {sum(run.feasible for run in runs):3}/{len(runs):<3}"
        f" best known {sum(run.feasible and run.gap_percent < 1e-4 for run in runs):3}"
        f" gap mean {statistics.mean(gaps):7.3f}% worst {max(gaps):7.3f}%"
        f" least bound {min(run.bound_percent for run in runs):5.1f}%"
        f" wall median {statistics.median(walls):6.1f} ms worst {max(walls):6.1f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("flags", nargs="*")
    parser.add_argument("--only", default="", help="problems whose name starts with this")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--each", action="store_true", help="print a line for each problem")
    args = parser.parse_intermixed_args()
    families: dict[str, list[Run]] = defaultdict(list)
    with (args.folder / "best-known.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["problem"].startswith(args.only)]
    for row in rows:
        problem, best_ms = args.folder / f"{row['problem']}.json", float(row["best_known_ms"])
        seeds = range(1, args.seeds + 1)
        runs = [place(problem, best_ms, ["--seed", str(seed), *args.flags]) for seed in seeds]
        families[row["problem"].split("/")[0]] += runs
        if args.each:
            print(line(row["problem"], runs), flush=True)
    for family, runs in families.items():
        print(line(family, runs))


if __name__ == "__main__":
    main()
