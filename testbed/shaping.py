"""Checks with ping and iperf3 that the links are as slow as the problem says."""

import json
import re
import subprocess

from .common import Failure, Json, eventually, run
from .network import Network

# Of a full Ethernet frame, this much is TCP's payload.
PAYLOAD = 1448 / 1514


def round_trip_ms(network: Network, node: str, address: str) -> float:
    """The quickest of a few, since a busy host only ever adds."""
    text = run(*network.on(node), "ping", "-q", "-c", 8, "-i", 0.05, address)
    return float(re.findall(r"= ([\d.]+)/", text)[0])


def throughput_mbps(network: Network, node: str, way: str) -> float:
    router = network.downlink[node].address
    server = [*network.at_router_of(node), "iperf3", "--server", "--one-off", "--bind", router]
    client = [*network.on(node), "iperf3", "--json", "--client", router, "--time", 2, "--omit", 1]
    with subprocess.Popen(server, stdout=subprocess.DEVNULL):
        eventually("iperf3 listens", lambda: run(*network.at_router_of(node), "ss", "-Hltn"))
        flags = ["--length", "8K", "--congestion", "cubic", *(["--reverse"] if way == "in" else [])]
        result = json.loads(run(*client, *flags))
    return float(result["end"]["sum_received"]["bits_per_second"]) / 1e6


def survey(network: Network, nodes: list[Json]) -> list[tuple[str, float, float]]:
    """For each figure of each node's access link: its name, what it should be, and what it is."""
    rows = []
    for node in nodes:
        name = node["name"]
        delay = node.get("latency_in_ms", 0) + node.get("latency_out_ms", 0)
        measured = round_trip_ms(network, name, network.downlink[name].address)
        rows.append((f"{name} round trip (ms)", delay, measured))
        for way in "out", "in":
            speed = PAYLOAD * node[f"bandwidth_{way}_mbps"]
            rows.append((f"{name} {way} (Mbit/s)", speed, throughput_mbps(network, name, way)))
    return rows


def check(network: Network, nodes: list[Json]) -> None:
    rows = survey(network, nodes)
    for name, wanted, measured in rows:
        print(f"{name:32} {wanted:8.2f} wanted {measured:8.2f} measured")
    wrong = [name for name, wanted, got in rows if abs(got - wanted) > 0.1 * wanted + 0.5]
    if wrong:
        raise Failure(f"this host cannot shape these as asked: {', '.join(wrong)}")
