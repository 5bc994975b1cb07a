#!/usr/bin/env python3
"""What each part of `auto` contributes: the mean gap and time of a default search without it.

FOLDER is as for quality.py. Build first: cargo build --release -p edgedag-benches
"""

import argparse
import csv
import json
import statistics
import subprocess
from pathlib import Path

TRACE = Path(__file__).resolve().parent.parent / "target/release/trace"
# As `edgedag_core::Part` numbers them, and the families in which each is ever used.
PARTS = [
    ("nothing", "0", "thesis fog qaplib"),
    ("tables and the proof", "compact", "thesis fog qaplib"),
    ("starting from an elite plan", "1", "fog qaplib"),
    ("partition crossover", "2", "fog"),
    ("the central start", "4", "fog"),
    ("targets near neighbours", "8", "fog"),
    ("group moves", "16", "fog"),
    ("node exchanges", "32", "fog"),
    ("swaps and chains", "64", "fog"),
    ("reassignment", "128", "qaplib"),
]
FAMILIES = PARTS[0][2].split()


def cell(problems: dict[Path, float], part: str, seeds: int) -> str:
    gaps, seconds = [], []
    for file, best_ms in problems.items():
        for seed in range(1, seeds + 1):
            run = json.loads(subprocess.check_output([TRACE, file, part, str(seed), "600", "0"]))
            gaps.append(run["trace"][-1][1] / best_ms - 1 if run["trace"] else float("inf"))
            seconds.append(run["seconds"])
    return f"{statistics.mean(gaps):.3%}, {1e3 * statistics.mean(seconds):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    rows = list(csv.DictReader((args.folder / "best-known.csv").read_text().splitlines()))
    print(f"| Without | {' | '.join(FAMILIES)} |\n|{' --- |' * (len(FAMILIES) + 1)}")
    for name, part, used_in in PARTS:
        cells = []
        for family in FAMILIES:
            own = [row for row in rows if row["problem"].startswith(family) and family in used_in]
            problems = {
                args.folder / f"{row['problem']}.json": float(row["best_known_ms"]) for row in own
            }
            cells.append(cell(problems, part, args.seeds) if problems else "")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
