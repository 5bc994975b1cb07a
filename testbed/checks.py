"""The profiler, the analyzer and the scheduler on real Storm. Only `accuracy` depends on speed."""

import json
import re
import subprocess
import time
from pathlib import Path

from . import latency
from .cases import Case
from .cluster import PROFILING, PROFILING_BY_HOOK, Cluster, host_of
from .common import EDGEDAG, ROOT, Json, check, eventually, read, run
from .experiment import analyse, baseline_settings, known_beforehand, probed
from .foreign.catalogue import TOPOLOGIES, Topology
from .foreign.deployment import Deployment, require_honest_status

STOCK_METRICS: Json = {
    "topology.metrics.consumer.register": [
        {"class": "org.apache.storm.metric.LoggingMetricsConsumer", "parallelism.hint": 1}
    ],
    # Without this, Storm 2.8.3 cannot send any metric to another worker.
    "topology.kryo.register": ["java.util.Collections$EmptyMap"],
    "topology.enable.v2.metrics.tick": True,
    "topology.v2.metrics.tick.interval.seconds": 3,
    "topology.builtin.metrics.bucket.size.secs": 3,
    "topology.stats.sample.rate": 1.0,
    "topology.serialized.message.size.metrics": True,
}


def near(name: str, found: float, true: float, tolerance: float) -> None:
    check(f"{name} is {found:.4g}, for {true:.4g}", abs(found - true) <= tolerance * true)


def by_name(problem: Json) -> dict[str, Json]:
    streams = {f"{stream['from']} -> {stream['to']}": stream for stream in problem["streams"]}
    return {operator["name"]: operator for operator in problem["operators"]} | streams


def check_flows(found: dict[str, Json]) -> None:
    near("the source's rate", found["sensor"]["rate_per_s"], 400, 0.05)
    near("the filter's selectivity", found["filter"]["out"], 0.8, 0.05)
    near("the split's share", found["filter -> batch"]["weight"], 0.6, 0.05)


def check_profile(truth: Json, profile: Json) -> None:
    true, found = by_name(truth), by_name(profile)
    check_flows(found)
    for name in (name for name in true if "->" in name):
        size = true[true[name]["from"]]["message_bytes"]
        near(f"the size on {name}", found[name]["message_bytes"], size, 0.05)
    near("the work of detect", found["detect"]["instructions_m"], 48, 0.15)
    near("the time window", found["count"]["window_ms"], 200, 0.05)
    # A sleep can only overrun, by however much the machine is busy.
    check("lookup blocks", found["lookup"]["blocking_ms"] >= 3.8)
    check("the count window is 8", found["batch"]["in"] == 8)
    check("the source is periodic", found["sensor"]["arrivals"] == "periodic")
    check("detect broadcasts", found["detect"]["routing"] == "broadcast")
    check("twice to each", found["detect -> count"]["weight"] == 2)
    check("lookup has 2 replicas", found["lookup"]["replicas"] == 2)
    check("they are keyed", found["detect -> lookup"]["grouping"] == "fields")
    # Acks lag when the machine cannot keep up, so only `accuracy` asks for all of them.
    acks = found["__acker -> sensor"]["rate_per_s"]
    check(f"{acks:.4g} acks a second reach the source", 0 < acks <= 1.05 * 400)


def profile(cluster: Cluster) -> Json:
    truth = cluster.problem
    gate = probed(cluster, truth["nodes"][0])
    check("the probe finds the delay", gate["latency_out_ms"] >= 2 and gate["latency_in_ms"] >= 1)
    check("and the speed", gate["bandwidth_out_mbps"] < 33 and gate["bandwidth_in_mbps"] < 44)
    default = baseline_settings(Case("loop", truth), "default") | {"testbed.held": True}
    placement = cluster.submit("first", default | PROFILING_BY_HOOK | STOCK_METRICS)
    placed_s = time.time()
    cluster.activate("first", placement)
    latency.await_flow(cluster, "first")
    # The analyzer counts the warm-up from each worker's own start, which was at some time between
    # the placement and now. So the warm-up covers all the start-up, and is over by `warm_s`.
    warm_up_s = round(time.time() - placed_s) + 2
    warm_s = time.time() + warm_up_s
    eventually(
        "enough has passed", lambda: len(latency.deliveries(cluster, "first", warm_s)) > 3000
    )
    cluster.remove("first")

    (collected,) = cluster.logs("first", "worker.log.metrics")
    found = analyse(cluster, [collected], known_beforehand(truth), warm_up_s)
    check_profile(truth, found)
    logs = [cluster.home / "logs"]
    check_flows(by_name(analyse(cluster, logs, known_beforehand(truth), warm_up_s)))

    stock = cluster.home / "stock.log"
    lines = collected.read_text().splitlines(keepends=True)
    stock.write_text("".join(line for line in lines if "edgedag-profile" not in line))
    given = known_beforehand(truth)
    by_name(given)["batch"]["in"], by_name(given)["count"]["window_ms"] = 8, 200
    check_flows(by_name(analyse(cluster, [stock], given, warm_up_s)))
    return found


def redeploy(cluster: Cluster, found: Json) -> None:
    cluster.submit("app", {"edgedag.profile": json.dumps(found)})
    check(cluster.status("app"), "placed; predicted" in cluster.status("app"))
    saved = [cluster.home / f"plans/app.{kind}.json" for kind in ("problem", "plan")]
    assigned = cluster.assignment("app")
    check(
        f"Nimbus's assignment equals the plan: {assigned}", assigned == read(saved[1])["placement"]
    )
    work = by_name(read(saved[0]))["detect"]["instructions_m"]
    check("it was made from the profile", work == by_name(found)["detect"]["instructions_m"])
    check("the work is on the fast node", assigned["detect"] == ["server"])
    check("the command replays the saved plan", "Predicted" in run(EDGEDAG, "simulate", *saved))
    latency.await_flow(cluster, "app")


def survive_faults(cluster: Cluster) -> None:
    eventually("all workers are up", lambda: cluster.runs_as_assigned("app"))
    components = cluster.assignment("app").keys()
    survivors = {at: pid for at, pid in cluster.workers("app").items() if host_of(at) != "server"}
    cluster.kill("server")

    def moved() -> bool:
        now = cluster.assignment("app")
        return now.keys() == components and all("server" not in hosts for hosts in now.values())

    check("what a dead supervisor held is moved", eventually("it is moved", moved))
    eventually("its new worker is up", lambda: cluster.runs_as_assigned("app"))
    latency.await_flow(cluster, "app")
    workers = cluster.workers("app")
    check(
        "no other worker has restarted",
        set(map(host_of, survivors)) == {"gate", "office"} and survivors.items() <= workers.items(),
    )

    assigned = cluster.assignment("app")
    cluster.kill("nimbus")
    # If its first round comes before it has read the assignments, Nimbus waits for no heartbeats,
    # and its second takes all workers for dead. With Storm's own pace they have reported by then.
    cluster.start_nimbus({"nimbus.monitor.freq.secs": 10})
    eventually("a new Nimbus reviews it", lambda: "running; predicted" in cluster.status("app"))
    latency.await_flow(cluster, "app")
    check(
        "nothing has moved",
        (assigned, workers) == (cluster.assignment("app"), cluster.workers("app")),
    )
    cluster.remove("app")


def await_records(deployment: Deployment) -> None:
    """Waits until each executor has written a few more records, and the last bolt has had work."""
    executors = sum(map(len, deployment.cluster.assignment(deployment.name).values()))
    enough = deployment.logged("edgedag-profile ") + 4 * executors
    deployment.wait_until(
        "enough is recorded", lambda: deployment.logged("edgedag-profile ") >= enough
    )
    deployment.await_flow()


def run_foreign(cluster: Cluster, topology: Topology) -> None:
    """Runs it with no figures, and then with the profile that the first run gave."""
    found = None
    for given in "no figures", "its profile":
        with Deployment(cluster, topology, ours=True, profile=found) as deployment:
            deployment.await_flow()
            await_records(deployment)
            require_honest_status(deployment, profiled=bool(found))
            if not found:
                check("one worker stays one", len(cluster.workers(deployment.name)) == 1)
                found = deployment.profile(warm_up_s=2)
            print(f"ok: {topology.name} flows with {given}: {deployment.status()}")


def run_all(home: Path) -> None:
    cluster = Cluster(ROOT / "testbed/loop.yaml", home)
    found = profile(cluster)
    for name in "rolling-top-words", "stateful":
        run_foreign(cluster, TOPOLOGIES[name])
    redeploy(cluster, found)
    survive_faults(cluster)


def traced_latency(cluster: Cluster, topology: str, seconds: float) -> tuple[float, float]:
    """The mean over the next seconds by the profiler's traces, and by the sinks' own log."""
    since_s = time.time()
    time.sleep(seconds)
    own = latency.mean_ms(latency.deliveries(cluster, topology, since_s))
    started_s = min(file.stat().st_mtime for file in cluster.logs(topology, "worker.pid"))
    command = [EDGEDAG, "profile", *cluster.logs(topology), "--warm-up", since_s - started_s]
    said = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stderr
    measured = re.search(r"Measured mean latency: (\S+) ms", said)
    check("traces reach the sinks, and hardly any is lost", measured and "were lost" not in said)
    return float(measured[1] if measured else "nan"), own


def accuracy(home: Path) -> None:
    """The figures that are true only if the machine keeps up with the topology."""
    cluster = Cluster(ROOT / "testbed/loop.yaml", home)
    found = profile(cluster)
    acks = by_name(found)["__acker -> sensor"]["rate_per_s"]
    near("the rate of acks to the source", acks, 400, 0.05)
    cluster.submit("traced", {"edgedag.profile": json.dumps(found)} | PROFILING)
    latency.await_flow(cluster, "traced")
    time.sleep(15)
    check("it runs in several workers", len(cluster.workers("traced")) > 1)
    near("the traced latency", *traced_latency(cluster, "traced", 60), 0.05)
