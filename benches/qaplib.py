#!/usr/bin/env python3
"""Restates instances of QAPLIB (Burkard, Karisch and Rendl) as problems, for the other benchmarks.

LIBRARY holds NAME.dat and NAME.sln as QAPLIB publishes them. This writes FOLDER/qaplib/NAME.json
and FOLDER/best-known.csv. A facility becomes an operator, a flow a stream, and a distance the latency
of a link, so that a plan's cost under `--model thesis` is in proportion to QAPLIB's objective.
"""

import argparse
import itertools
import json
import re
import sys
from pathlib import Path
from typing import Any

Matrix = list[list[int]]
# Distances are divided by a power of ten until no link is slower than this.
MAX_LATENCY_MS = 1e4


def is_symmetric(matrix: Matrix) -> bool:
    return all(matrix[i][j] == matrix[j][i] for i in range(len(matrix)) for j in range(i))


def both_ways(matrix: Matrix) -> dict[tuple[int, int], int]:
    pairs = itertools.combinations(range(len(matrix)), 2)
    return {(i, j): matrix[i][j] + matrix[j][i] for i, j in pairs}


def restate(first: Matrix, second: Matrix, value: int) -> tuple[dict[str, Any], float] | None:
    """The problem, and the cost of an assignment of that value. Nothing, if there is no such problem.

    Streams form no cycle, so the two flows between two facilities become one stream. That is exact
    if either matrix is symmetric, and either diagonal is zero.
    """
    size = len(first)
    has_diagonal = [any(matrix[i][i] for i in range(size)) for matrix in (first, second)]
    if not (is_symmetric(first) or is_symmetric(second)) or all(has_diagonal):
        return None
    # The objective treats both matrices alike, and the sparser one makes fewer streams.
    flows, distances = sorted(
        (both_ways(first), both_ways(second)), key=lambda pairs: sum(map(bool, pairs.values()))
    )
    divisor = 2
    while max(distances.values()) / divisor > MAX_LATENCY_MS:
        divisor *= 10

    # The source and the sink balance each operator's flows, so that each stream's share of all
    # messages is in proportion to its flow. They sit on nodes at no distance from any other.
    surplus = [0] * size
    for (i, j), flow in flows.items():
        surplus[i] += flow
        surplus[j] -= flow
    streams = [(f"f{i}", f"f{j}", flow) for (i, j), flow in flows.items() if flow]
    streams += [("source", f"f{i}", max(surplus[i], 0) + 1) for i in range(size)]
    streams += [(f"f{i}", "sink", max(-surplus[i], 0) + 1) for i in range(size)]
    messages = sum(weight for sender, _, weight in streams if sender == "source")

    node = {"mips": 1000, "bandwidth_in_mbps": 1000, "bandwidth_out_mbps": 1000, "max_operators": 1}
    names = ["entry", "exit", *(f"n{i}" for i in range(size))]
    problem = {
        "version": 1,
        "nodes": [{"name": name} | node for name in names],
        "links": [
            {"from": f"n{i}", "to": f"n{j}", "latency_ms": distance / divisor}
            for (i, j), distance in distances.items()
        ],
        "operators": [
            {"name": "source", "rate_per_s": 100, "nodes": ["entry"]},
            {"name": "sink", "nodes": ["exit"]},
            *({"name": f"f{i}"} for i in range(size)),
        ],
        "streams": [{"from": start, "to": to, "weight": weight} for start, to, weight in streams],
    }
    return problem, 2 * value / divisor / messages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, metavar="LIBRARY")
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--only", default="", help="instances whose name matches this expression")
    args = parser.parse_args()
    (args.folder / "qaplib").mkdir(parents=True, exist_ok=True)
    rows = ["problem,best_known_ms"]
    for solution in sorted(args.library.glob("*.sln")):
        if not re.search(args.only, solution.stem):
            continue
        size, *numbers = map(int, solution.with_suffix(".dat").read_text().split())
        lines = [numbers[at : at + size] for at in range(0, 2 * size * size, size)]
        value = int(solution.read_text().split()[1])
        restated = restate(lines[:size], lines[size:], value) if value else None
        if restated is None:
            why = "it has no exact restatement" if value else "a gap to zero is undefined"
            print(f"{solution.stem} is left out: {why}", file=sys.stderr)
            continue
        (args.folder / f"qaplib/{solution.stem}.json").write_text(json.dumps(restated[0]))
        rows.append(f"qaplib/{solution.stem},{restated[1]!r}")
    (args.folder / "best-known.csv").write_text("\n".join(rows) + "\n")


if __name__ == "__main__":
    main()
