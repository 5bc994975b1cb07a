"""The thesis's whole grid in the simulator, and what a plan loses to a wrong profile."""

import copy
import math
import random
import statistics
from pathlib import Path

from . import cases
from .common import Json, Placement, place, simulate, table, write
from .experiment import planned

STORM = {"hop_ms": 1.2, "local_hop_ms": 0.6, "frame_bytes": 66}
RIVALS = ("default", "cloud", "gwo")


def dealt(problem: Json, draw: random.Random) -> Placement:
    """As the default scheduler deals: one operator to a node, in the order of random ids."""
    pinned = {op["name"]: op["nodes"] for op in problem["operators"] if "nodes" in op}
    free = [node["name"] for node in problem["nodes"] if [node["name"]] not in pinned.values()]
    draw.shuffle(free)
    return {op["name"]: pinned.get(op["name"]) or [free.pop()] for op in problem["operators"]}


def misjudged(problem: Json, draw: random.Random) -> Json:
    """Every rate, work, size and share is 30% too high or too low."""
    wrong = copy.deepcopy(problem)
    for part in wrong["operators"] + wrong["streams"]:
        for key in sorted(
            {"rate_per_s", "instructions_m", "message_bytes", "weight"} & part.keys()
        ):
            part[key] *= draw.choice([0.7, 1.3])
    return wrong


def latencies(case: cases.Case, folder: Path) -> dict[str, float]:
    """Outside windows, and infinite for a plan that saturates."""
    problem, draw = case.problem | {"runtime": STORM}, random.Random(case.name)
    edge = case.without_cloud(problem)
    placements = {
        name: planned(case, problem, name)["placement"] for name in ("edgedag", "cloud", "gwo")
    }
    placements |= {
        "default": dealt(edge, draw),
        "misjudged": place(misjudged(edge, draw))["placement"],
    }
    plans = {name: simulate(problem, placement, folder) for name, placement in placements.items()}
    return {
        name: plan["latency_ms"]["mean"] - plan["breakdown_ms"]["windows"]
        if plan["latency_ms"]
        else math.inf
        for name, plan in plans.items()
    }


def cell(rows: list[dict[str, float]], rival: str) -> str:
    wins = sum(row["edgedag"] < row[rival] for row in rows)
    ratios = [row["edgedag"] / row[rival] for row in rows if row[rival] < math.inf]
    return f"{wins}, {statistics.median(ratios):.2f}, {len(rows) - len(ratios)}"


def run(folder: Path) -> None:
    found = {case.name: latencies(case, folder) for case in cases.thesis_grid()}
    raw = {
        name: {key: ms if ms < math.inf else None for key, ms in row.items()}
        for name, row in found.items()
    }
    write(folder / "grid.json", raw)
    groups = {
        f"{nth}": [row for name, row in found.items() if name.startswith(f"s{nth}")]
        for nth in range(1, 7)
    }
    groups["all"] = list(found.values())
    print(
        "Wins, median ratio of EdgeDAG's latency to the rival's, and the rival's saturated plans:\n"
    )
    print(
        table(
            ["Setting", "Cases", *RIVALS],
            [
                [name, len(rows), *(cell(rows, rival) for rival in RIVALS)]
                for name, rows in groups.items()
            ],
        )
    )
    stable = [row for row in found.values() if row["edgedag"] < math.inf]
    losses = sorted(row["misjudged"] / row["edgedag"] - 1 for row in stable)
    finite = [loss for loss in losses if loss < math.inf]
    print(f"EdgeDAG has a stable plan for {len(stable)} of {len(found)}.")
    print(
        f"With a profile off by 30%, a plan loses {statistics.median(losses):.1%} at the median,"
        f" {losses[len(losses) * 9 // 10]:.1%} at the 90th percentile and {finite[-1]:.1%} at worst;"
        f" {len(losses) - len(finite)} saturate."
    )
