"""A node dies under someone else's topology, which has standbys. Storm's pace is the stock one."""

import time
from pathlib import Path

from ..cluster import Cluster, at_stock_pace, host_of
from ..common import ROOT, Json, check, eventually, read
from ..survival import after_loss
from .catalogue import TOPOLOGIES
from .comparison import LEAST_SHARE
from .deployment import Deployment, throughputs

TOPOLOGY = TOPOLOGIES["exclamation"]
WARM_UP_S, MEASURED_S = 20, 30
DEADLINE_MS = 25

# The step between the ends keeps the deadline only in the town.
WISHES: dict[str, Json] = {
    "word": {"nodes": ["gate"]},
    "exclaim1": {"nodes": ["fast", "spare", "cloud", "vault"]},
    "exclaim2": {"nodes": ["gate"], "deadline_ms": DEADLINE_MS},
}

PROFILER: Json = {"storm.messaging.transport": "dev.edgedag.profiler.Transport"}


class UnhurriedCluster(Cluster):
    def install(self, settings: Json) -> None:
        super().install(settings)
        self.settings = at_stock_pace(self.settings)


def profile(cluster: Cluster) -> Json:
    with Deployment(cluster, TOPOLOGY, ours=True, extra=PROFILER) as deployment:
        deployment.await_flow()
        start_up_s = deployment.age_s()
        time.sleep(MEASURED_S)
        found = deployment.profile(start_up_s)
    operators = [one | WISHES.get(one["name"], {}) for one in found["operators"]]
    return {"operators": operators, "streams": found["streams"]}


def observe(deployment: Deployment, when: str) -> float:
    """Checks the deadline, and returns the tuples that are completed in a second."""
    time.sleep(WARM_UP_S)
    cluster = deployment.cluster
    sizes = {log: log.stat().st_size for log in cluster.logs(deployment.name)}
    (rate,) = throughputs([deployment], MEASURED_S)
    lately = cluster.home / "lately.log"
    lately.write_bytes(b"".join(log.read_bytes()[size:] for log, size in sizes.items()))
    ms = deployment.mean_latency_ms(0, [lately])
    check(f"{when}, {ms} ms keeps the deadline of {DEADLINE_MS} ms", ms <= DEADLINE_MS)
    return rate


def run(home: Path) -> None:
    cluster = UnhurriedCluster(ROOT / "testbed/survive.yaml", home, stock_capacity=True)
    settings = PROFILER | {"edgedag.survive": "node"}
    with Deployment(cluster, TOPOLOGY, True, profile(cluster), settings) as deployment:
        name = deployment.name
        deployment.await_flow()
        status, before = deployment.status(), cluster.assignment(name)
        check(status, "it has a standby" in status and "would not survive" not in status)
        rate = observe(deployment, "before the loss")

        lost = before["exclaim1"][0]
        expected = after_loss(before, read(home / f"plans/{name}.plan.json")["standby"], lost)
        survivors = {at: pid for at, pid in cluster.workers(name).items() if host_of(at) != lost}
        cluster.kill(lost)
        killed_s = time.time()
        eventually(f"the worker on {lost} has ended", lambda: cluster.workers(name) == survivors)
        deployment.forgive_deaths()
        eventually("the standby takes over", lambda: "took over" in deployment.status())
        after = cluster.assignment(name)
        check(f"it went where the standby said, and nothing else moved: {after}", after == expected)
        deployment.await_flow()
        print(f"Tuples arrived again {time.time() - killed_s:.0f} s after the loss.")

        share = observe(deployment, "after the loss") / rate
        check(f"it has {share:.0%} of its {rate:.1f} tuples a second", share >= LEAST_SHARE)
        check("no other worker has restarted", survivors.items() <= cluster.workers(name).items())
