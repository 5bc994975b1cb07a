"""Replica counts and adaptation on real Storm. These judge latencies, so they want a quiet host."""

import json
import time
from collections import defaultdict
from pathlib import Path

from . import latency
from .checks import STOCK_METRICS
from .cluster import PROFILING, Cluster
from .common import Json, check, eventually, place, read, write
from .experiment import probed

QUIET_SECONDS = 300
COOL_DOWN_SECONDS = 30


def machine(name: str, mips: int, mbps: int) -> Json:
    link = {"bandwidth_in_mbps": mbps, "bandwidth_out_mbps": mbps, "latency_out_ms": 1}
    return {"name": name, "mips": mips, "cores": 4, **link}


def pipeline(source: Json, work: Json) -> Json:
    return {
        "nodes": [machine("gate", 600, 25), machine("server", 6000, 100)],
        "operators": [
            {"name": "camera", "nodes": ["gate"], **source},
            {"name": "detect", "message_bytes": 200, **work},
            {"name": "store", "nodes": ["server"]},
        ],
        "streams": [{"from": "camera", "to": "detect"}, {"from": "detect", "to": "store"}],
    }


def steady(cluster: Cluster, name: str, seconds: float) -> Json:
    latency.await_flow(cluster, name)
    time.sleep(20)
    figures = latency.measure(cluster, name, seconds)
    print(name, figures)
    return figures


def replicas(home: Path) -> None:
    source, work = {"rate_per_s": 100, "message_bytes": 500}, {"blocking_ms": 25, "tasks": 12}
    check("no plan with one replica is feasible", not place(pipeline(source, work))["feasible"])
    problem = pipeline(source, work | {"replicas": {"min": 1, "max": 4}})
    plan = place(problem)
    print(f"storm rebalance app {' '.join(plan['rebalance'])}; predicted {plan['latency_ms']}")
    counts = {
        name: int(count) for name, count in (pair.split("=") for pair in plan["rebalance"][1::2])
    }

    cluster = Cluster(write(home / "problem.json", problem), home / "cluster")
    cluster.submit("app", {})
    check("one replica delivers under half", steady(cluster, "app", 10)["deliveries"] < 500)
    cluster.ask("rebalance", name="app", executors=counts)
    eventually(
        "it is rebalanced",
        lambda: len(cluster.assignment("app").get("detect", [])) == counts["detect"],
    )
    time.sleep(15)
    figures = steady(cluster, "app", 60)
    check(
        "with the counts chosen it is stable",
        not figures["saturated"] and figures["deliveries"] > 5900,
    )


def adaptation(home: Path) -> None:
    problem = pipeline({"rate_per_s": 15, "message_bytes": 30_000}, {"instructions_m": 12})
    settings = {
        "edgedag.adapt": "on",
        "edgedag.adapt.logs.dir": str(home / "cluster/logs"),
        "edgedag.adapt.interval.secs": 10,
        "edgedag.adapt.cooldown.secs": COOL_DOWN_SECONDS,
    }
    cluster = Cluster(write(home / "problem.json", problem), home / "cluster", settings)
    consumer = {key: value for key, value in STOCK_METRICS.items() if key.endswith("register")}
    topology = (
        PROFILING | consumer | {"topology.acker.executors": 1, "topology.message.timeout.secs": 15}
    )
    journal = cluster.home / "journal"
    before = cluster.submit("app", topology | {"testbed.journal": str(journal)})
    check("the work starts on the server", before["detect"] == ["server"])
    steady(cluster, "app", 20)

    gate = problem["nodes"][0] | {"bandwidth_out_mbps": 5}
    cluster.network.shape_node(gate)
    print("after the cut", latency.measure(cluster, "app", 10))
    # What an operator's periodic job would do: measure the link, and rewrite the cluster file.
    nodes, cut_at = [probed(cluster, gate), *problem["nodes"][1:]], time.monotonic()
    write(cluster.home / "problem.json", problem | {"nodes": nodes})
    eventually("it is re-placed", lambda: "re-placed 1" in cluster.status("app"))
    print(
        f"after {time.monotonic() - cut_at:.0f} s: {cluster.status('app')}\nprobed: {json.dumps(nodes[0])}"
    )
    used = read(cluster.home / "plans/app.problem.json")["operators"]
    check("the plan has measured figures", used[1]["instructions_m"] != 12)
    time.sleep(10)
    moved = cluster.assignment("app")
    adapted = steady(cluster, "app", QUIET_SECONDS)
    check(
        "nothing has moved since",
        "re-placed 1" in cluster.status("app") and cluster.assignment("app") == moved,
    )
    check_journal(journal)

    cluster.remove("app")
    cluster.submit("fresh", topology)
    ratio = adapted["mean_ms"] / steady(cluster, "fresh", 60)["mean_ms"]
    check(f"its latency is {ratio:.2f} of a fresh plan's", ratio <= 1.2)


def check_journal(journal: Path) -> None:
    def events() -> dict[str, set[str]]:
        found = defaultdict(set)
        for event, number in (line.split() for line in journal.read_text().split("\n")[:-1]):
            found[event].add(number)
        return found

    sent = events()["sent"]
    eventually("all that was sent is acked", lambda: sent <= events()["acked"])
    check(f"all {len(sent)} tuples are acked, {len(events()['replayed'])} after a replay", sent)
