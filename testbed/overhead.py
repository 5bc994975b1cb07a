"""What the autopilot, with its profiler, costs a bolt that is flat out at 100 microseconds a tuple."""

import statistics
import time
from pathlib import Path

from . import latency
from .autopilot.stock import StockCluster
from .common import write

BATCH = 100
PROBLEM = {
    "nodes": [{"name": "only", "mips": 1000, "bandwidth_in_mbps": 1, "bandwidth_out_mbps": 1}],
    "operators": [
        {"name": "flood", "rate_per_s": 20_000, "message_bytes": 1000},
        {"name": "work", "instructions_m": 0.1, "message_bytes": 1000},
        {"name": "count", "in": BATCH},
    ],
    "streams": [{"from": "flood", "to": "work"}, {"from": "work", "to": "count"}],
}


def measure(home: Path, rounds: int = 6) -> None:
    cluster = StockCluster(write(home.with_suffix(".json"), PROBLEM), home)
    rates: dict[str, list[float]] = {"off": [], "on": []}
    for nth in range(rounds):
        for kind, found in rates.items():
            name = f"{kind}{nth}"
            stock = {"edgedag.autopilot": kind, "edgedag.autopilot.interval.secs": 10}
            cluster.submit(name, stock | {"topology.acker.executors": 0})
            latency.await_flow(cluster, name)
            since = time.time() + 3
            time.sleep(13)
            some = latency.deliveries(cluster, name, since)
            found.append(BATCH * (len(some) - 1) / (some[-1].at_s - some[0].at_s))
            cluster.remove(name)
    for kind, found in rates.items():
        print(f"{kind}: {', '.join(f'{rate:.0f}' for rate in found)} tuples a second")
    plain, profiled = map(statistics.median, rates.values())
    print(f"overhead: {1 - profiled / plain:.1%}")
