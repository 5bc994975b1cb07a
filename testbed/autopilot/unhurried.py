"""The same changes under Storm's own Kafka spout and bolts, with no setting but the manual's two."""

import contextlib
import os
import signal
import threading
import time
from pathlib import Path

from ..cluster import host_of
from ..common import check, eventually
from ..foreign import kafka
from ..foreign.catalogue import TOPOLOGIES
from ..foreign.deployment import Deployment, throughputs
from .changes import MACHINES, RATE, Story
from .outside import SCATTERED
from .stock import ManualCluster
from .verdicts import Verdicts

RECORD_BYTES = 3000
# As under a CPU quota, a worker on the slow node runs only for a part of each period.
RUNNING_S, STOPPED_S = 0.04, 0.06


class KafkaStory(Story):
    name, mover = "kafka", "count"
    broker: kafka.Broker

    def submit(self) -> None:
        settings = SCATTERED | self.pins(["records", "count", "log"])
        self.deployment = Deployment(self.cluster, TOPOLOGIES[self.name], True, extra=settings)
        threading.Thread(target=self.throttle_slow_node, daemon=True).start()

    def throttle_slow_node(self) -> None:
        """Its supervisor is spared, so the node measures as fast as any other."""
        while True:
            workers = self.cluster.workers(self.name).items()
            pids = [pid for folder, pid in workers if host_of(folder) == "slow"]
            for order, pause_s in 10 * [(signal.SIGSTOP, STOPPED_S), (signal.SIGCONT, RUNNING_S)]:
                for pid in pids:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, order)
                time.sleep(pause_s)

    def double_rate(self) -> None:
        self.broker.add_producer(RATE, RECORD_BYTES)

    def delivered_per_s(self) -> float:
        self.deployment.forgive_deaths()
        return throughputs([self.deployment], self.quiet_s)[0]

    def check_nothing_is_lost(self) -> None:
        """The spout commits a record only when it and all before it have been acked."""
        is_still = self.watch()
        for producer in self.broker.producers:
            producer.kill()
        self.cluster.await_status(self.name, "is idle", lambda status: "no tuple" in status)
        self.verdicts.claim("with no traffic it stays as it is", is_still())
        eventually("the spout has committed", lambda: len(set(self.broker.offsets())) == 1)
        committed, _ = self.broker.offsets()
        check(f"all {committed:,} records were acked", committed)


def run(home: Path, verdicts: Verdicts, quiet_s: float) -> None:
    story = KafkaStory(ManualCluster(MACHINES, home, late=["slow"]), verdicts, quiet_s)
    with kafka.running(story.cluster, RATE, RECORD_BYTES) as story.broker:
        story.tell()
