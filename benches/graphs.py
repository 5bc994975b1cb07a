#!/usr/bin/env python3
"""Large graphs of single replicas that no node can hold, so that the search must cut them up.

It takes KIND SIZE SEED FOLDER, as jobs.py expects of a generator. The plain plan fills one node after
another, in the order of the operators.
"""

import json
import math
import random
import sys
from pathlib import Path

PER_NODE = 16
Edges = list[tuple[int, int]]


def mesh(size: int, _rng: random.Random) -> Edges:
    """A square grid, in which each operator feeds the one below it and the one to its right."""
    side = math.isqrt(size)
    cells = range(side * side)
    down = [(cell, cell + side) for cell in cells if cell + side in cells]
    return down + [(cell, cell + 1) for cell in cells if (cell + 1) % side]


def tree(size: int, rng: random.Random) -> Edges:
    """Many sources that merge, step by step, into one sink."""
    return [(child, rng.randrange(child // 3, child // 2 + 1)) for child in range(1, size)]


def chains(size: int, rng: random.Random) -> Edges:
    """Unrelated pipelines of about twelve steps."""
    edges: Edges = []
    first = 0
    while first < size:
        length = rng.randint(6, 18)
        edges += [(step, step + 1) for step in range(first, first + length - 1)]
        first += length
    return edges


def write(edges: Edges, rng: random.Random, folder: Path) -> None:
    count = 1 + max(map(max, edges))
    receivers = {receiver for _, receiver in edges}
    nodes = [
        {
            "name": f"n{nth}",
            "site": f"s{nth // 16}",
            "mips": rng.choice([4_000, 8_000, 16_000]),
            "cores": 4,
            "max_operators": PER_NODE,
            "bandwidth_in_mbps": 100,
            "bandwidth_out_mbps": 100,
            "latency_out_ms": rng.choice([1, 2, 4]),
        }
        for nth in range(count * 5 // (4 * PER_NODE) + 1)
    ]
    sites = range((len(nodes) + 15) // 16)
    operators = [
        {"name": f"v{nth}", "message_bytes": rng.randint(100, 1_000)}
        | (
            {"instructions_m": round(rng.uniform(0.05, 0.5), 2), "routing": "split"}
            if nth in receivers
            else {"rate_per_s": rng.randint(1, 4), "routing": "split"}
        )
        for nth in range(count)
    ]
    problem = {
        "nodes": nodes,
        "links": [
            {"from": f"s{one}", "to": f"s{other}", "latency_ms": rng.randint(3, 12)}
            for one in sites
            for other in range(one)
        ],
        "operators": operators,
        "streams": [{"from": f"v{sender}", "to": f"v{receiver}"} for sender, receiver in edges],
    }
    plain = {f"v{nth}": f"n{nth // PER_NODE}" for nth in range(count)}
    (folder / "problem.json").write_text(json.dumps(problem))
    (folder / "plain.json").write_text(json.dumps({"placement": plain}))


if __name__ == "__main__":
    kind, size, seed, folder = sys.argv[1:]
    generator = random.Random(int(seed))
    shape = {"mesh": mesh, "tree": tree, "chains": chains}[kind]
    write(shape(int(size), generator), generator, Path(folder))
