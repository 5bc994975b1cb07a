"""A standby and the grouping `nearest` on real Storm. It judges latency, so it wants a quiet host."""

import time
from collections import Counter
from pathlib import Path

from . import latency
from .checks import by_name
from .cluster import PROFILING, Cluster, host_of
from .common import ROOT, Placement, check, eventually, read
from .experiment import analyse, known_beforehand

WARM_UP_SECONDS = 10
MEASURED_SECONDS = 20


def observe(cluster: Cluster, when: str) -> None:
    """Checks the deadline and the traffic of `nearest`, once every worker is up."""
    eventually("all workers are up", lambda: cluster.runs_as_assigned("app"))
    since_s = time.time()
    eventually(
        "alarms arrive",
        lambda: any(one.sink == "alarm" for one in latency.deliveries(cluster, "app", since_s)),
    )
    time.sleep(WARM_UP_SECONDS)
    since_s = time.time()
    load = latency.measure(cluster, "app", MEASURED_SECONDS)["host_load"]
    delivered = latency.deliveries(cluster, "app", since_s)
    operators = by_name(cluster.problem)
    enough = 0.8 * operators["camera"]["rate_per_s"] * MEASURED_SECONDS

    town = {node["name"] for node in cluster.problem["nodes"] if node["site"] == "town"}
    replicas = set(cluster.assignment("app")["index"])
    shares = Counter(one.host for one in delivered if one.sink == "index")
    check(f"{when}, index has replicas in and out of the town", replicas & town and replicas - town)
    check(f"only the nearest get tuples: {dict(shares)}", shares.keys() == replicas & town)
    check(
        "they get all of them, in equal shares",
        shares.total() >= enough and min(shares.values()) >= 0.8 * max(shares.values()),
    )

    alarms = [one for one in delivered if one.sink == "alarm"]
    check(f"{len(alarms)} alarms arrive in {MEASURED_SECONDS} s", len(alarms) >= enough)
    p95_ms, deadline_ms = latency.p95_ms(alarms), operators["alarm"]["deadline_ms"]
    check(
        f"their p95 of {p95_ms:.1f} ms keeps the deadline of {deadline_ms:g} ms"
        f" (mean {latency.mean_ms(alarms):.1f} ms, host load {load})",
        p95_ms <= deadline_ms,
    )


def after_loss(placement: Placement, standby: Placement, lost: str) -> Placement:
    return {
        name: [standby[name][nth] if host == lost else host for nth, host in enumerate(hosts)]
        for name, hosts in placement.items()
    }


def run(home: Path) -> None:
    cluster = Cluster(ROOT / "testbed/survive.yaml", home)
    before = cluster.submit("app", PROFILING | {"edgedag.survive": "node", "testbed.held": True})
    status = cluster.status("app")
    check(status, "it has a standby" in status and "would not survive" not in status)
    plan = read(cluster.home / "plans/app.plan.json")
    check(f"Nimbus's assignment equals the plan: {before}", before == plan["placement"])
    cluster.activate("app", before)
    observe(cluster, "before the loss")
    logs = cluster.logs("app")
    check(
        "timing the delays has upset no worker",
        not any("server errors" in log.read_text(errors="replace") for log in logs),
    )
    found = by_name(analyse(cluster, logs, known_beforehand(cluster.problem), WARM_UP_SECONDS))
    check("the profile names the grouping", found["camera -> index"]["grouping"] == "nearest")

    (lost,) = before["detect"]
    expected = after_loss(before, plan["standby"], lost)
    survivors = {at: pid for at, pid in cluster.workers("app").items() if host_of(at) != lost}
    cluster.kill(lost)
    killed_s = time.time()

    def is_replaced() -> bool:
        hosts = [host for hosts in cluster.assignment("app").values() for host in hosts]
        return lost not in hosts and len(hosts) == sum(map(len, before.values()))

    eventually(f"what ran on {lost} is placed again", is_replaced)
    after = cluster.assignment("app")
    check(f"it went where the standby said, and nothing else moved: {after}", after == expected)
    status = cluster.status("app")
    check(status, f"the standby for {lost} took over" in status)
    observe(cluster, "after the loss")
    check("no other worker has restarted", survivors.items() <= cluster.workers("app").items())
    check("nothing has moved since", cluster.assignment("app") == expected)

    delivered = latency.deliveries(cluster, "app", killed_s + 1)
    first_s = min(one.at_s for one in delivered if one.sink == "alarm")
    print(f"Alarms arrived again {first_s - killed_s:.0f} s after the loss.")
