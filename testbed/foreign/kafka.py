"""A Kafka broker on one of the nodes, and a producer that feeds it at a steady rate."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from ..cluster import JARS, LIGHT, Cluster
from ..common import Failure, eventually, run
from .jars import BROKER

# The topology in kafka.yaml names the same host, port and topic.
HOST, PORT, TOPIC = "office", 9092, "readings"
RECORDS_PER_S = 200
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


@contextmanager
def running(cluster: Cluster) -> Iterator[None]:
    folder = cluster.home / "logs/kafka"
    folder.mkdir()
    settings = folder / "broker.properties"
    lines = (SETTINGS | {"log.dirs": cluster.home / "data/kafka"}).items()
    settings.write_text("".join(f"{key}={value}\n" for key, value in lines))
    # Kafka comes without a logging library, so it borrows Storm's.
    logging = sorted((JARS / "testbed/target/storm-lib").glob("log4j-[acs]*.jar"))
    slf4j = sorted((JARS / "testbed/target/storm-lib").glob("slf4j-api*.jar"))
    path = ":".join(map(str, [*slf4j, *logging, BROKER / "*"]))
    java = [*cluster.network.on(HOST), "java", *LIGHT.split(), "-Xmx512m", "-cp", path]
    run(*java, "kafka.tools.StorageTool", "format", "--cluster-id", "testbed", "--config", settings)

    with ExitStack() as stack:

        def start(name: str, *main: object) -> subprocess.Popen[bytes]:
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            process = subprocess.Popen([*java, *map(str, main)], stdout=log, stderr=log)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        def listens() -> bool:
            with socket.socket() as client:
                return not client.connect_ex((HOST, PORT))

        broker = start("broker", "kafka.Kafka", settings)
        eventually("Kafka listens", lambda: broker.poll() is not None or listens())
        if broker.poll() is not None:
            raise Failure(f"Kafka has ended: see {folder}")
        producer = start(
            "producer",
            "org.apache.kafka.tools.ProducerPerformance",
            *("--topic", TOPIC, "--throughput", RECORDS_PER_S, "--record-size", 100),
            *("--num-records", 10**7, "--producer-props", f"bootstrap.servers={HOST}:{PORT}"),
        )
        eventually(
            "records are sent",
            lambda: (
                producer.poll() is not None
                or "records sent" in (folder / "producer.log").read_text()
            ),
        )
        if producer.poll() is not None:
            raise Failure(f"Kafka's producer has ended: see {folder}")
        yield
