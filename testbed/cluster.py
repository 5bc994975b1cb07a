"""ZooKeeper, Nimbus and a supervisor on each node, as real processes."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .common import ROOT, Failure, Json, Placement, as_json, eventually, write
from .network import Network

JARS = ROOT / "java-bindings"
SCHEDULER_JAR = JARS / "scheduler/target/edgedag-storm.jar"
TOPOLOGY_JAR = JARS / "testbed/target/edgedag-testbed.jar"
LIGHT = (
    "-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote"
)
MARK = "testbed-folder"
# A core of this speed is 100 of Storm's CPU points.
USUAL_MIPS = 2451

# Storm's limits are left as they are: the slots, the heap cap and the blacklist.
SETTINGS: Json = {
    "storm.scheduler": "dev.edgedag.testbed.Contest",
    "nimbus.seeds": ["nimbus"],
    "storm.zookeeper.servers": ["nimbus"],
    "storm.metricstore.class": "org.apache.storm.metricstore.NoOpMetricStore",
    # Quick to notice a change.
    "storm.zookeeper.session.timeout": 10_000,
    "nimbus.monitor.freq.secs": 1,
    "supervisor.monitor.frequency.secs": 1,
    "supervisor.worker.shutdown.sleep.secs": 1,
    "task.refresh.poll.secs": 2,
    # On a busy machine a worker can take half a minute to start, and must not be given up.
    "nimbus.task.launch.secs": 60,
    "nimbus.task.timeout.secs": 20,
    "storm.messaging.netty.max_wait_ms": 200,
    # Light on a small machine.
    "nimbus.thrift.threads": 8,
    "supervisor.thrift.threads": 2,
    "worker.heartbeat.frequency.secs": 3,
    "task.heartbeat.frequency.secs": 30,
    "worker.childopts": f"-Xmx%HEAP-MEM%m -Xms64m {LIGHT}",
    "topology.worker.logwriter.childopts": f"-Xmx32m {LIGHT}",
    "topology.bolt.wait.progressive.level2.count": 0,
    "topology.backpressure.wait.progressive.level2.count": 0,
    "topology.backpressure.check.millis": 500,
}

# Any cluster states these. The options of the JVMs only let them fit on one machine.
NEEDED = "storm.scheduler", "nimbus.seeds", "storm.zookeeper.servers", "storm.metricstore.class"

PROFILING: Json = {
    "storm.messaging.transport": "dev.edgedag.profiler.Transport",
    "edgedag.profiler.interval.secs": 2,
}

# The older way to attach the profiler, which must go on working.
PROFILING_BY_HOOK: Json = {
    "topology.auto.task.hooks": ["dev.edgedag.profiler.Hook"],
    "topology.spout.wait.strategy": "dev.edgedag.profiler.Wait",
    "topology.bolt.wait.strategy": "dev.edgedag.profiler.Wait",
    "topology.backpressure.wait.strategy": "dev.edgedag.profiler.Wait",
    "edgedag.profiler.interval.secs": 2,
}


def at_stock_pace(settings: Json) -> Json:
    """Leaves out every setting that makes Storm quicker to notice a change, or lighter."""
    return {
        key: value
        for key, value in settings.items()
        if key in NEEDED or key.startswith("edgedag.") or key.endswith("childopts")
    }


def host_of(folder: Path) -> str:
    """The node of the worker whose logs are in this folder."""
    return folder.parts[-4]


class Cluster:
    """Needs the sandbox, and ends with it. Its files and logs are under `home`. A supervisor offers
    what the problem says of its node, or with `stock_capacity` Storm's default CPU and memory."""

    def __init__(
        self, problem: Path, home: Path, settings: Json | None = None, stock_capacity: bool = False
    ) -> None:
        is_ours = (home / MARK).exists() and not problem.resolve().is_relative_to(home)
        if home.exists() and any(home.iterdir()) and not is_ours:
            raise Failure(f"{home} would be emptied, but it holds files of yours")
        shutil.rmtree(home, ignore_errors=True)
        write(home / MARK, "This folder is emptied whenever the testbed starts in it.")
        self.home, self.stock_capacity = home, stock_capacity
        # For each name, the id of the latest topology that was submitted under it.
        self.ids: dict[str, str] = {}
        self.problem = as_json(problem, home / "problem.json")
        self.network = Network(self.problem, home)
        self.daemons: dict[str, subprocess.Popen[str]] = {}
        self.install(settings or {})
        self.control = self.start("control", "dev.edgedag.testbed.Control", home / "data/zookeeper")
        self.await_port("control", 2181)
        self.start_nimbus()
        first = self.first_nodes()
        for node in first:
            self.start_supervisor(node)
        eventually("all supervisors are up", lambda: self.ask("supervisors") == len(first))

    def first_nodes(self) -> list[Json]:
        """Those whose supervisors start with the cluster."""
        return list(self.problem["nodes"])

    def jars(self) -> dict[str, list[Path]]:
        return {
            "lib": [SCHEDULER_JAR, TOPOLOGY_JAR],
            # Workers need the scheduler's jar only for the grouping `nearest`.
            "extlib": [JARS / "profiler/target/edgedag-profiler.jar", SCHEDULER_JAR, TOPOLOGY_JAR],
        }

    def storm_home(self, _name: str) -> Path:
        """The installation of Storm from which a daemon runs."""
        return self.home

    def install(self, settings: Json) -> None:
        for folder, files in self.jars().items():
            (self.home / folder).mkdir()
            for file in files:
                shutil.copy(file, self.home / folder)
        (self.home / "lib-worker").symlink_to(JARS / "testbed/target/storm-lib")
        # Shell bolts call `python`, which many systems have only as `python3`.
        (self.home / "bin").mkdir()
        (self.home / "bin/python").symlink_to(Path(sys.executable).resolve())
        os.environ["PATH"] = f"{self.home}/bin:{os.environ['PATH']}"
        (self.home / "log4j2").mkdir()
        shutil.copy(ROOT / "testbed/log4j2.xml", self.home / "log4j2/worker.xml")
        self.settings = SETTINGS | {
            "edgedag.cluster.file": str(self.home / "problem.json"),
            "edgedag.save.dir": str(self.home / "plans"),
            **settings,
        }

    def java(self, name: str, own: Json) -> list[str]:
        """The start of the command line for a JVM with these settings of its own."""
        (self.home / "logs" / name).mkdir(parents=True, exist_ok=True)
        local = {"storm.local.dir": str(self.home / "data" / name), "storm.local.hostname": name}
        conf = write(self.home / f"settings/{name}.yaml", self.settings | local | own)
        home = self.storm_home(name)
        properties = {
            "storm.home": home,
            "storm.conf.file": conf,
            "storm.log.dir": self.home / "logs" / name,
            "log4j2.level": "ERROR" if name == "control" else "INFO",
        }
        defined = [f"-D{key}={value}" for key, value in properties.items()]
        path = f"{home}/lib-worker/*:{home}/lib/*:{home}/extlib/*"
        return ["java", *LIGHT.split(), "-Xmx512m", *defined, "-cp", path]

    def start(self, name: str, *main: object, own: Json | None = None) -> subprocess.Popen[str]:
        where = self.network.on(name) if own is not None and name != "nimbus" else []
        java = [*self.java(name, own or {}), f"-Dstorm.jar={self.home}/lib/{TOPOLOGY_JAR.name}"]
        with (self.home / "logs" / name / "daemon.log").open("a") as log:
            self.daemons[name] = subprocess.Popen(
                [*where, *java, *map(str, main)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if own is None and name == "control" else log,
                stderr=log,
                text=True,
            )
        return self.daemons[name]

    def await_port(self, name: str, port: int) -> None:
        def settled() -> bool:
            with socket.socket() as client:
                return self.daemons[name].poll() is not None or not client.connect_ex(
                    ("nimbus", port)
                )

        eventually(f"{name} listens", settled)
        if self.daemons[name].poll() is not None:
            raise Failure(f"{name} has ended: see {self.home}/logs/{name}")

    def start_nimbus(self, own: Json | None = None) -> None:
        self.start("nimbus", "org.apache.storm.daemon.nimbus.Nimbus", own=own)
        self.await_port("nimbus", 6627)

    def start_supervisor(self, node: Json) -> None:
        own = {} if self.stock_capacity else self.capacity(node)
        self.start(node["name"], "org.apache.storm.daemon.supervisor.Supervisor", own=own)

    def capacity(self, node: Json) -> Json:
        """The named resources are how the resource-aware scheduler learns of pins and places."""
        offered = {"places": node.get("max_operators", 1000)} | {
            f"pin.{operator['name']}": 1000
            for operator in self.problem["operators"]
            if node["name"] in operator.get("nodes", [])
        }
        return {
            "supervisor.cpu.capacity": 100
            * node.get("cores", 1)
            * max(1, node["mips"] / USUAL_MIPS),
            "supervisor.memory.capacity.mb": node.get("memory_mb", 8192),
            "supervisor.resources.map": offered,
        }

    def kill(self, name: str) -> None:
        """Ends Nimbus, or all that runs on a node, with no warning."""
        self.daemons[name].kill()
        self.daemons[name].wait()
        while name != "nimbus" and (left := self.network.processes(name)):
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

    def ask(self, what: str, **request: object) -> Any:
        if self.control.stdin and self.control.stdout:
            print(json.dumps({"do": what, **request}), file=self.control.stdin, flush=True)
            for line in self.control.stdout:
                if line.startswith("reply "):
                    reply = json.loads(line.removeprefix("reply "))
                    if "fault" in reply:
                        raise Failure(reply["fault"])
                    return reply["done"]
        raise Failure(f"ZooKeeper has ended: see {self.home}/logs/control")

    def submit(
        self, name: str, settings: Json, components: Json | None = None, problem: Path | None = None
    ) -> Placement:
        """Runs a problem, by default the cluster's own, as a synthetic topology."""
        file = str(problem or self.home / "problem.json")
        self.ask("submit", name=name, problem=file, settings=settings, components=components or {})
        self.ids[name] = self.ask("describe", name=name)["id"]

        def placed() -> Placement:
            if assignment := self.assignment(name):
                return assignment
            raise Failure(self.status(name))

        return eventually(f"{name} is placed", placed)

    def submit_jar(self, name: str, jar: Path, main: list[str], settings: Json) -> None:
        """Does what `storm jar` does, with a `-c` for each setting. The main class must submit a
        topology of this name."""
        options = ",".join(quote(f"{key}={json.dumps(value)}") for key, value in settings.items())
        *java, path = self.java("submitter", {})
        java += [f"{path}:{jar}", f"-Dstorm.jar={jar}", f"-Dstorm.options={options}"]
        log = self.home / f"logs/submitter/{name}.log"
        with (
            log.open("w") as output,
            subprocess.Popen([*java, *main], stdout=output, stderr=output) as submitter,
        ):
            try:
                eventually(
                    f"{name} is submitted",
                    lambda: submitter.poll() is not None or name in self.ask("topologies"),
                )
            finally:
                # Some main classes stay to watch their topology, and end it later.
                submitter.kill()
        if name not in self.ask("topologies"):
            raise Failure(f"{name} was not submitted: see {log}")
        self.ids[name] = self.ask("describe", name=name)["id"]

    def activate(self, name: str, placement: Placement) -> None:
        """Starts the sources of a topology with `testbed.held`, once all its workers are ready.
        Otherwise the first to start would pile up tuples for the others."""

        def ready() -> bool:
            logs = "".join(log.read_text(errors="replace") for log in self.logs(name))
            executors = sum(len(hosts) for part, hosts in placement.items() if part[:2] != "__")
            return logs.count("Replica [INFO] ready") >= executors

        eventually(f"the workers of {name} are ready", ready)
        for log in self.logs(name):
            log.with_name("go").touch()

    def remove(self, name: str) -> None:
        self.ask("kill", name=name)
        eventually(f"the workers of {name} have ended", lambda: not self.workers(name))
        eventually(f"Nimbus has dropped {name}", lambda: name not in self.ask("topologies"))

    def status(self, name: str) -> str:
        return str(self.ask("describe", name=name)["status"])

    def assignment(self, name: str) -> Placement:
        return dict(self.ask("describe", name=name)["assignment"])

    def slots(self, name: str) -> list[str]:
        """The host and port of each worker that Nimbus has assigned."""
        return list(self.ask("describe", name=name)["slots"])

    def runs_as_assigned(self, name: str) -> bool:
        """Whether the live workers are in just those slots that Nimbus has assigned."""
        live = sorted(f"{host_of(folder)}:{folder.name}" for folder in self.workers(name))
        return bool(live) and live == self.slots(name)

    def serves_every_slot(self, name: str) -> bool:
        """Whether each slot that Nimbus has assigned has a process of the topology. After a reboot
        that may be one that its supervisor has lost track of, which no file of process ids names."""

        def is_worker(pid: int, port: str) -> bool:
            with contextlib.suppress(OSError):
                arguments = set(Path(f"/proc/{pid}/cmdline").read_text().split("\0"))
                return {f"-Dstorm.id={self.ids[name]}", f"-Dworker.port={port}"} <= arguments
            return False

        slots = [slot.split(":") for slot in self.slots(name)]
        return bool(slots) and all(
            any(is_worker(pid, port) for pid in self.network.processes(host))
            for host, port in slots
        )

    def daemon_log(self, name: str) -> str:
        return (self.home / "logs" / name / "daemon.log").read_text(errors="replace")

    def logs(self, topology: str, name: str = "worker.log") -> list[Path]:
        return sorted(self.home.glob(f"logs/*/workers-artifacts/{self.ids[topology]}/*/{name}"))

    def workers(self, topology: str) -> dict[Path, int]:
        """The process id of each live worker, by its log folder."""
        pids = {file.parent: file.read_text() for file in self.logs(topology, "worker.pid")}
        return {at: int(pid) for at, pid in pids.items() if pid and Path("/proc", pid).exists()}
