"""The profiler, the analyzer and the scheduler on real Storm. Nothing here depends on speed."""

import json
import subprocess
from pathlib import Path

from . import latency
from .cases import Case
from .cluster import JARS, PROFILING, Cluster
from .common import EDGEDAG, ROOT, Failure, Json, eventually, read, run
from .experiment import analyse, baseline_settings, known_beforehand, probed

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


def check(claim: str, holds: object) -> None:
    if not holds:
        raise Failure(f"not so: {claim}")
    print(f"ok: {claim}")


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
    near("the rate of acks to the source", found["__acker -> sensor"]["rate_per_s"], 400, 0.05)


def profile(cluster: Cluster) -> Json:
    truth = cluster.problem
    gate = probed(cluster, truth["nodes"][0])
    check("the probe finds the delay", gate["latency_out_ms"] >= 2 and gate["latency_in_ms"] >= 1)
    check("and the speed", gate["bandwidth_out_mbps"] < 33 and gate["bandwidth_in_mbps"] < 44)
    default = baseline_settings(Case("loop", truth), "default") | {"testbed.held": True}
    cluster.activate("first", cluster.submit("first", default | PROFILING | STOCK_METRICS))
    eventually("enough has passed", lambda: len(latency.deliveries(cluster, "first")) > 5000)
    cluster.remove("first")

    (collected,) = cluster.logs("first", "worker.log.metrics")
    found = analyse(cluster, [collected], known_beforehand(truth), 7)
    check_profile(truth, found)
    check_flows(by_name(analyse(cluster, [cluster.home / "logs"], known_beforehand(truth), 7)))

    stock = cluster.home / "stock.log"
    lines = collected.read_text().splitlines(keepends=True)
    stock.write_text("".join(line for line in lines if "edgedag-profile" not in line))
    given = known_beforehand(truth)
    by_name(given)["batch"]["in"], by_name(given)["count"]["window_ms"] = 8, 200
    check_flows(by_name(analyse(cluster, [stock], given, 14)))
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
    components = cluster.assignment("app").keys()
    survivors = {
        at: pid for at, pid in cluster.workers("app").items() if "server" not in at.parts[-4:]
    }
    cluster.kill("server")

    def moved() -> bool:
        now = cluster.assignment("app")
        return now.keys() == components and all("server" not in hosts for hosts in now.values())

    check("what a dead supervisor held is moved", eventually("it is moved", moved))
    before = len(cluster.workers("app"))
    eventually("its new worker is up", lambda: len(cluster.workers("app")) > min(2, before))
    latency.await_flow(cluster, "app")
    workers = cluster.workers("app")
    check(
        "no other worker has restarted",
        len(survivors) == 2 and survivors.items() <= workers.items(),
    )

    assigned = cluster.assignment("app")
    cluster.kill("nimbus")
    cluster.start_nimbus()
    eventually("a new Nimbus reviews it", lambda: "running; predicted" in cluster.status("app"))
    latency.await_flow(cluster, "app")
    check(
        "nothing has moved",
        (assigned, workers) == (cluster.assignment("app"), cluster.workers("app")),
    )
    cluster.remove("app")


def run_foreign_topology(cluster: Cluster) -> None:
    jar = cluster.home / "starter.jar"
    run("jar", "cf", jar, "-C", JARS / "testbed/target/starter", "org")
    *java, path = cluster.java("starter", {})
    main = ["org.apache.storm.starter.ExclamationTopology", "starter"]
    subprocess.run(
        [*java, f"{path}:{jar}", f"-Dstorm.jar={jar}", *main], check=True, capture_output=True
    )
    eventually(
        "storm-starter's topology is placed", lambda: "predicted" in cluster.status("starter")
    )

    def emitted() -> bool:
        return any("!!!!!!" in log.read_text() for log in cluster.logs("starter"))

    check("its last bolt emits", eventually("it emits", emitted))


def run_all(home: Path) -> None:
    cluster = Cluster(ROOT / "testbed/loop.yaml", home)
    redeploy(cluster, profile(cluster))
    survive_faults(cluster)
    run_foreign_topology(cluster)
