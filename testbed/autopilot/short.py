"""The autopilot's whole way, once. Nothing here depends on how fast the machine is."""

import json
from pathlib import Path

from ..common import check, eventually, read
from ..foreign.catalogue import TOPOLOGIES
from ..foreign.deployment import Deployment
from .outside import SCATTERED
from .stock import StockCluster, delay_ms, figure

NAME = "exclamation"


def moves_by_itself(cluster: StockCluster) -> None:
    with Deployment(cluster, TOPOLOGIES[NAME], ours=True, extra=SCATTERED) as deployment:
        deployment.await_flow()
        start = cluster.assignment(NAME)
        check("its own hook runs beside the profiler's", deployment.completed("exclaim2")[0])
        check("a step starts in the cloud", start["exclaim1"] == ["vm"])
        status = cluster.await_status(NAME, "is moved", lambda status: "last move" in status)
        check("it leaves the cloud", "exclaim1 from vm" in status)
        eventually("the move is published", lambda: cluster.assignment(NAME) != start)
        moved = cluster.assignment(NAME)
        check("its ends stay", all(moved[end] == start[end] for end in ("word", "exclaim2")))
        check("no record is in a worker's log", not deployment.logged("edgedag-profile"))

        cluster.kill("nimbus")
        exported = cluster.export(NAME)
        check(
            "the report has the move",
            "exclaim1 from vm" in exported.with_suffix(".html").read_text(),
        )
        (move,) = cluster.moves(NAME)
        check("the way there and back was measured", move["before_ms"] >= 80)
        check("and so was the link", delay_ms(read(exported), "gate", "vm") >= 40)

        cluster.start_nimbus({"nimbus.monitor.freq.secs": 5})
        status = cluster.await_status(NAME, "is reviewed", lambda status: "predicted" in status)
        check("a new Nimbus goes on checking the move", "it is being checked" in status)
        check("by the stored figures", "assumed" not in status and figure(status, "predicted"))


def spares_a_host_without_the_jar(cluster: StockCluster) -> None:
    cluster.start_supervisor(cluster.node("bare"))
    eventually("it is up", lambda: cluster.ask("supervisors") == len(cluster.problem["nodes"]))
    pins = [{"name": "word", "nodes": ["gate"]}, {"name": "exclaim2", "nodes": ["bare"]}]
    settings = SCATTERED | {
        "topology.workers": 2,
        "edgedag.profile": json.dumps({"operators": pins}),
    }
    with Deployment(
        cluster, TOPOLOGIES["multiple-logger"], ours=True, extra=settings
    ) as deployment:
        deployment.await_flow()
        enough = deployment.completed("exclaim2")[0] + 100
        deployment.wait_until("it flows on", lambda: deployment.completed("exclaim2")[0] > enough)
        check("a worker without the jar runs beside one with it", not deployment.fault())
        check("the status names its host", "nothing is measured on bare" in deployment.status())


def run(home: Path) -> None:
    cluster = StockCluster(Path(__file__).with_suffix(".yaml"), home, bare=["bare"], late=["bare"])
    moves_by_itself(cluster)
    spares_a_host_without_the_jar(cluster)
