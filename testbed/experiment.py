"""One case on real Storm: probe, profile under the default scheduler, place, redeploy, measure.

Every plan is made from the probed links and the profile. Of the case itself it is told only what
an operator would know: the machines, the pins, the memory, and which operators join.
"""

import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from . import latency
from .cases import Case
from .cluster import PROFILING, USUAL_MIPS, Cluster
from .common import EDGEDAG, Failure, Json, eventually, place, read, run, write

SCHEDULERS = ("edgedag", "default", "resource-aware", "cloud", "gwo")
WARM_UP_S, MEASURE_S, PROFILE_S = 5, 15, 30


def probed(cluster: Cluster, node: Json) -> Json:
    """The node with its access link as `edgedag probe` finds it from the site's router."""
    network, name = cluster.network, node["name"]
    probe, address = [str(EDGEDAG), "probe", "--mips", "1"], f"{network.address(name)}:7700"
    listen = [*network.on(name), *probe, "--name", name, "--listen", address]
    ask = [*network.at_router_of(name), *probe, "--peer", address, "--link-time", 1]
    with subprocess.Popen(listen, stderr=subprocess.DEVNULL) as listener:
        try:
            found = eventually(f"{name} is probed", lambda: run(*ask, "--synchronised-clocks"))
        finally:
            listener.kill()
    figures = json.loads(found)["nodes"][1].items()
    return node | {key: value for key, value in figures if key.endswith(("_mbps", "_ms"))}


def known_beforehand(problem: Json) -> Json:
    def only(part: Json, *keys: str) -> Json:
        return {key: part[key] for key in keys if key in part}

    return problem | {
        "operators": [
            only(op, "name", "nodes", "memory_mb", "join") for op in problem["operators"]
        ],
        "streams": [only(stream, "from", "to", "control") for stream in problem["streams"]],
    }


def analyse(cluster: Cluster, logs: list[Path], given: Json, warm_up_s: float) -> Json:
    file = write(cluster.home / "given.json", given)
    profile: Json = json.loads(
        run(EDGEDAG, "profile", *logs, "--problem", file, "--warm-up", warm_up_s)
    )
    return profile


def baseline_settings(case: Case, scheduler: str) -> Json:
    hosts = [node["name"] for node in case.without_cloud(case.problem)["nodes"]]
    operators = case.problem["operators"]
    executors = case.ackers + sum(operator.get("replicas", 1) for operator in operators)
    return {
        "testbed.scheduler": scheduler,
        "testbed.hosts": hosts,
        "testbed.pins": {op["name"]: op["nodes"] for op in operators if "nodes" in op},
        "topology.workers": min(len(hosts), executors),
    }


def resource_requests(profile: Json) -> Json:
    """True CPU requests for the resource-aware scheduler, and the pins as named resources."""
    plan = place(profile, "--model", "thesis", "--algorithm", "greedy")
    mips = {node["name"]: node["mips"] for node in profile["nodes"]}
    busy = {
        use["operator"]: use["needed"] * mips[use["node"]]
        for use in plan["utilisation"]
        if use["resource"] == "busy"
    }
    return {
        name: {
            "topology.component.cpu.pcore.percent": 1 + 100 * busy.get(name, 0) / USUAL_MIPS,
            "topology.component.resources.map": {"places": 1}
            | ({f"pin.{name}": 1} if "nodes" in operator else {}),
        }
        for operator in profile["operators"]
        if not (name := operator["name"]).startswith("__")
    }


def planned(case: Case, profile: Json, scheduler: str) -> Json:
    if scheduler == "cloud":
        return place(profile, "--algorithm", "cloud")
    flags = ["--algorithm", "gwo", "--model", "thesis"] if scheduler == "gwo" else []
    return place(case.without_cloud(profile), *flags)


class Trial:
    """Keeps its results in a file as they come, and takes up where that file ends."""

    def __init__(self, case: Case, results: Path, home: Path) -> None:
        self.case, self.results = case, results
        self.raw = read(results) if results.exists() else {"problem": case.problem, "runs": {}}
        self.cluster = Cluster(write(home.with_suffix(".json"), case.problem), home)

    def complete(self) -> None:
        if "profile" not in self.raw:
            self.profile_under_default()
        profile = self.raw["profile"]
        for scheduler in (name for name in SCHEDULERS if name not in self.raw["runs"]):
            if scheduler == "resource-aware":
                self.deploy(
                    scheduler, baseline_settings(self.case, scheduler), resource_requests(profile)
                )
            else:
                self.deploy_plan(scheduler, planned(self.case, profile, scheduler)["placement"])
            write(self.results, self.raw)

    def profile_under_default(self) -> None:
        with ThreadPoolExecutor(4) as pool:
            nodes = list(
                pool.map(lambda node: probed(self.cluster, node), self.case.problem["nodes"])
            )
        self.deploy(
            "default", baseline_settings(self.case, "default"), linger_s=PROFILE_S - MEASURE_S
        )
        given = known_beforehand(self.case.problem) | {"nodes": nodes}
        warm_up_s = self.raw["runs"]["default"]["start_up_s"] + 2
        self.raw["profile"] = analyse(self.cluster, self.cluster.logs("default"), given, warm_up_s)
        write(self.results, self.raw)

    def deploy_plan(self, scheduler: str, placement: Json) -> None:
        for other, earlier in self.raw["runs"].items():
            if earlier["placement"] == placement:
                self.raw["runs"][scheduler] = {"same_as": other} | earlier
                return
        self.deploy(
            scheduler,
            {
                "edgedag.plan": json.dumps({"placement": placement}),
                "edgedag.profile": json.dumps(self.raw["profile"]),
            },
        )
        if self.raw["runs"][scheduler]["placement"] != placement:
            raise Failure(f"{scheduler}'s plan was not deployed as it was given")

    def deploy(
        self, name: str, settings: Json, components: Json | None = None, linger_s: int = 0
    ) -> None:
        """All run with the profiler, so that none is favoured."""
        started = time.monotonic()
        common = PROFILING | {"topology.acker.executors": self.case.ackers, "testbed.held": True}
        placement = self.cluster.submit(name, common | settings, components)
        self.cluster.activate(name, placement)
        start_up_s = round(time.monotonic() - started)
        time.sleep(WARM_UP_S)
        measured = latency.measure(self.cluster, name, MEASURE_S)
        time.sleep(linger_s)
        self.cluster.remove(name)
        print(self.case.name, name, measured, f"up in {start_up_s} s", flush=True)
        self.raw["runs"][name] = {"placement": placement, "start_up_s": start_up_s, **measured}
