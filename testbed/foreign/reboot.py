"""Four topologies at once under our scheduler, while a host that two are pinned to reboots."""

import re
import time
from contextlib import ExitStack

from ..cluster import Cluster, host_of
from ..common import Json, check, eventually
from .catalogue import TOPOLOGIES
from .comparison import LEAST_SHARE, PACED
from .deployment import Deployment, throughputs

HOST = "gate"
LONGEST_RECOVERY_S = 180
# The topologies in the order of their submission, each with the spout that is pinned, if any.
PINNED = {
    "rolling-top-words": "wordGenerator",
    "python-word-count": None,
    "trident": None,
    "exclamation": "word",
}
# Seventy idle executors that each wake every millisecond leave two cores too little time to start
# a worker. No latency is measured here, so they may sleep for longer.
DROWSY: Json = {
    f"topology.{waiter}.wait.progressive.level3.sleep.millis": 20 for waiter in ("spout", "bolt")
}


def check_pins(cluster: Cluster) -> None:
    for name, spout in PINNED.items():
        if spout:
            check(f"{name}'s spout is on {HOST}", set(cluster.assignment(name)[spout]) == {HOST})


def executors(deployment: Deployment) -> dict[str, int]:
    """How many executors of each component are placed."""
    placed = deployment.cluster.assignment(deployment.name)
    return {component: len(hosts) for component, hosts in placed.items()}


def check_no_crashes(cluster: Cluster, deployments: list[Deployment]) -> None:
    """A worker that takes in a rescued executor is restarted, so a new process id proves nothing.
    But a supervisor warns of each worker that it did not end itself."""
    ids = {cluster.ids[one.name] for one in deployments}
    others = (node["name"] for node in cluster.problem["nodes"] if node["name"] != HOST)
    log = "".join(cluster.daemon_log(host) for host in others)
    crashed = ids.intersection(re.findall(r"WARN .* SLOT \d+: .* for topology: (\S+)", log))
    check(f"no worker has died on another host {sorted(crashed) or ''}".strip(), not crashed)


def take_down(cluster: Cluster, deployments: list[Deployment]) -> None:
    """Keeps the host down until Nimbus has blacklisted it, and has given up all its workers."""
    known = len(cluster.daemon_log("nimbus"))
    hit = [one for one in deployments if HOST in map(host_of, cluster.workers(one.name))]
    signs = ["are blacklisted", *(f"Executor {cluster.ids[one.name]}:" for one in hit)]
    cluster.kill(HOST)
    eventually(
        f"Nimbus has blacklisted {HOST} and timed its workers out",
        lambda: all(sign in cluster.daemon_log("nimbus")[known:] for sign in signs),
    )


def await_recovery(deployment: Deployment, whole: dict[str, int]) -> None:
    """Workers come and go meanwhile, since the supervisor first restarts those that it had."""
    name, since = deployment.name, time.time()
    eventually(f"every executor of {name} is placed", lambda: executors(deployment) == whole)
    eventually(
        f"{name} flows again",
        lambda: deployment.cluster.serves_every_slot(name) and deployment.flows_since(since),
    )


def survive(cluster: Cluster) -> Json:
    """Gives each topology's throughput before and after, and the seconds that each step took."""
    warm_up_s, measured_s = PACED
    with ExitStack() as stack:
        deployments = []
        for name, spout in PINNED.items():
            pin = {"operators": [{"name": spout, "nodes": [HOST]}]} if spout else None
            one = stack.enter_context(Deployment(cluster, TOPOLOGIES[name], True, pin, DROWSY))
            one.await_flow()
            deployments.append(one)
        placed = {one.name: executors(one) for one in deployments}
        check_pins(cluster)
        time.sleep(warm_up_s)
        before = throughputs(deployments, measured_s)
        check("all four run at once", all(before))

        killed = time.monotonic()
        take_down(cluster, deployments)
        returned = time.monotonic()
        cluster.start_supervisor(next(n for n in cluster.problem["nodes"] if n["name"] == HOST))
        eventually(
            f"{HOST} is back", lambda: cluster.ask("supervisors") == len(cluster.problem["nodes"])
        )
        for one in deployments:
            await_recovery(one, placed[one.name])
        recovered = time.monotonic()
        for one in deployments:
            one.forgive_deaths()
            one.rebooted.add(HOST)
        check_pins(cluster)

        # Tuples that were lost with the host are replayed only after they have timed out.
        deadline = time.monotonic() + LONGEST_RECOVERY_S
        while True:
            after = throughputs(deployments, measured_s)
            share = min(new / old for new, old in zip(after, before))
            if share >= LEAST_SHARE or time.monotonic() > deadline:
                break
        check(f"the slowest has {share:.0%} of its earlier throughput", share >= LEAST_SHARE)
        check_no_crashes(cluster, deployments)
        return {
            "down_s": round(returned - killed),
            "recovery_s": round(recovered - returned),
            "lost_by_supervisor": sum(one.logged("BindException") > 0 for one in deployments),
            "per_s": dict(zip(PINNED, zip(before, after))),
        }
