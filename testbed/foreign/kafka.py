"""A Kafka broker on one of the nodes, and a producer that feeds it at a steady rate."""

import re
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from ..cluster import JARS, LIGHT, Cluster
from ..common import Failure, eventually, run
from .jars import BROKER

# The topology in kafka.yaml names the same host, port, topic and group.
HOST, PORT, TOPIC, GROUP = "office", 9092, "readings", "counters"
SETTINGS = {
    "process.roles": "broker,controller",
    "node.id": 1,
    "listeners": f"PLAINTEXT://{HOST}:{PORT},CONTROLLER://localhost:9093",
    "controller.listener.names": "CONTROLLER",
    "controller.quorum.voters": "1@localhost:9093",
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "num.partitions": 2,
}


class Broker:
    """Its processes end when the stack is closed."""

    def __init__(self, cluster: Cluster, stack: ExitStack) -> None:
        self.folder, self.stack = cluster.home / "logs/kafka", stack
        self.producers: list[subprocess.Popen[bytes]] = []
        self.folder.mkdir()
        settings = self.folder / "broker.properties"
        lines = (SETTINGS | {"log.dirs": cluster.home / "data/kafka"}).items()
        settings.write_text("".join(f"{key}={value}\n" for key, value in lines))
        # Kafka comes without a logging library, so it borrows Storm's.
        logging = sorted((JARS / "testbed/target/storm-lib").glob("log4j-[acs]*.jar"))
        slf4j = sorted((JARS / "testbed/target/storm-lib").glob("slf4j-api*.jar"))
        path = ":".join(map(str, [*slf4j, *logging, BROKER / "*"]))
        self.java = [*cluster.network.on(HOST), "java", *LIGHT.split(), "-Xmx512m", "-cp", path]
        formatting = "kafka.tools.StorageTool", "format", "--cluster-id", "testbed"
        run(*self.java, *formatting, "--config", settings)

        def listens() -> bool:
            with socket.socket() as client:
                return not client.connect_ex((HOST, PORT))

        self.start("broker", listens, "kafka.Kafka", settings)

    def start(self, name: str, is_up: Callable[[], bool], *main: object) -> subprocess.Popen[bytes]:
        log = self.stack.enter_context((self.folder / f"{name}.log").open("w"))
        process = subprocess.Popen([*self.java, *map(str, main)], stdout=log, stderr=log)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        eventually(f"Kafka's {name} is up", lambda: process.poll() is not None or is_up())
        if process.poll() is not None:
            raise Failure(f"Kafka's {name} has ended: see {self.folder}")
        return process

    def add_producer(self, records_per_s: int, record_bytes: int) -> None:
        name = f"producer{len(self.producers)}"
        producer = self.start(
            name,
            lambda: "records sent" in (self.folder / f"{name}.log").read_text(),
            "org.apache.kafka.tools.ProducerPerformance",
            *("--topic", TOPIC, "--throughput", records_per_s, "--record-size", record_bytes),
            *("--num-records", 10**7, "--producer-props", f"bootstrap.servers={HOST}:{PORT}"),
        )
        self.producers.append(producer)

    def offsets(self) -> tuple[int, int]:
        """How many records the topology has committed, and how many there are."""
        tool = "org.apache.kafka.tools.consumer.group.ConsumerGroupCommand"
        asked = "--bootstrap-server", f"{HOST}:{PORT}", "--describe", "--group", GROUP
        rows = re.findall(rf"{GROUP} +{TOPIC} +\d+ +(\d+) +(\d+)", run(*self.java, tool, *asked))
        return sum(int(done) for done, _ in rows), sum(int(end) for _, end in rows)


@contextmanager
def running(
    cluster: Cluster, records_per_s: int = 200, record_bytes: int = 100
) -> Iterator[Broker]:
    with ExitStack() as stack:
        broker = Broker(cluster, stack)
        broker.add_producer(records_per_s, record_bytes)
        yield broker
