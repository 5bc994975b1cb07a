"""A namespace for each node and a router for each site, joined by links as slow as the problem's.

Nimbus and ZooKeeper reach the nodes over a bridge that is not shaped.
"""

import fcntl
import itertools
import os
import re
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .common import ROOT, Failure, Json, run

NIMBUS = "10.1.0.1"
MOST_LINKS = 200
UNLIMITED_MBPS = 10_000
TUNSETIFF, TUN_WITHOUT_HEADER = 0x400454CA, 0x1001


def inside(namespace: str) -> list[str]:
    return ["nsenter", f"--net=/run/netns/{namespace}"]


def ip(namespace: str, words: str) -> None:
    run(*inside(namespace), "ip", *words.split())


@dataclass
class End:
    """One end of a link. `tun` and `peer_tun` are the relay's files, if it carries the link."""

    namespace: str
    device: str
    address: str
    peer: str
    tun: int = -1
    peer_tun: int = -1


def unshaped(problem: Json) -> list[str]:
    """What the problem states about its network and the testbed leaves out."""
    nodes = {node["name"] for node in problem["nodes"]}
    return [
        f"the limits of site {site['name']}" for site in problem.get("sites", []) if len(site) > 1
    ] + [
        f"the link {link['from']} -> {link['to']}"
        for link in problem.get("links", [])
        if {link["from"], link["to"]} <= nodes or link["from"] == link["to"]
    ]


def has_netem() -> bool:
    trial = ["unshare", "--net", "tc", "qdisc", "add", "dev", "lo", "root", "netem"]
    return subprocess.run(trial, capture_output=True, check=False).returncode == 0


class Network:
    def __init__(self, problem: Json, home: Path) -> None:
        self.netem = has_netem()
        self.ends: list[End] = []
        self.uplink: dict[str, End] = {}
        self.downlink: dict[str, End] = {}
        names = {node["name"] for node in problem["nodes"]}
        links = {
            (link["from"], link["to"]): link
            for link in problem.get("links", [])
            if not {link["from"], link["to"]} <= names and link["from"] != link["to"]
        }
        links = {(to, start): link for (start, to), link in links.items()} | links
        site_of = {node["name"]: node.get("site") if links else "" for node in problem["nodes"]}
        sites = sorted({*site_of.values(), *(start for start, _ in links)})
        if len(names) + len(links) > MOST_LINKS:
            raise Failure(f"the testbed has room for {MOST_LINKS} nodes and links")
        routers = {site: self.add_namespace(f"site{nth}") for nth, site in enumerate(sites)}
        run("ip", "link", "add", "name", "control", "up", "type", "bridge")
        run("ip", "address", "add", f"{NIMBUS}/24", "dev", "control")
        for nth, node in enumerate(problem["nodes"]):
            self.add_node(nth, node, routers[site_of[node["name"]]])
        toward: dict[tuple[str, str], End] = {}
        for one, other in (pair for pair in links if pair[0] < pair[1]):
            toward[one, other], toward[other, one] = self.join(routers[one], routers[other])
        for (site, goal), step in first_steps(sites, links).items():
            for name in (name for name in names if site_of[name] == goal):
                ip(routers[site], f"route add {self.address(name)} via {toward[site, step].peer}")
        if not self.netem:
            run("cc", "-O2", "-Wall", "-Wextra", ROOT / "testbed/relay.c", "-o", home / "relay")
            self.relay = subprocess.Popen(
                ["nice", "-n", "-15" if os.geteuid() == 0 else "0", home / "relay"],
                stdin=subprocess.PIPE,
                pass_fds=[end.tun for end in self.ends],
            )
        for node in problem["nodes"]:
            self.shape_node(node)
        for pair, link in links.items():
            speed = link.get("bandwidth_mbps", UNLIMITED_MBPS)
            self.shape(toward[pair], link.get("latency_ms", 0), speed)
        hosts = [f"{self.address(name)} {name}" for name in sorted(names)]
        (home / "hosts").write_text("\n".join([f"{NIMBUS} nimbus", "127.0.0.1 localhost", *hosts]))
        run("mount", "--bind", home / "hosts", "/etc/hosts")

    def address(self, node: str) -> str:
        return self.uplink[node].address

    def on(self, node: str) -> list[str]:
        """What to put before a command to run it on a node."""
        return inside(self.uplink[node].namespace)

    def processes(self, node: str) -> list[int]:
        """The id of each process that runs on a node."""
        return [int(pid) for pid in run("ip", "netns", "pids", self.uplink[node].namespace).split()]

    def at_router_of(self, node: str) -> list[str]:
        return inside(self.downlink[node].namespace)

    @staticmethod
    def add_namespace(name: str) -> str:
        run("ip", "netns", "add", name)
        ip(name, "link set lo up")
        # A stream that pauses would otherwise pay round trips to open its window again.
        settings = ["net.ipv4.ip_forward=1", "net.ipv4.tcp_slow_start_after_idle=0"]
        run(*inside(name), "sysctl", "-qw", *settings)
        return name

    def add_node(self, nth: int, node: Json, router: str) -> None:
        name, control = node["name"], f"10.1.0.{nth + 2}"
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]*", name) or name in ("nimbus", "localhost"):
            raise Failure(f"{name!r} cannot be the host name of a supervisor")
        namespace = self.add_namespace(f"node{nth}")
        self.uplink[name], self.downlink[name] = self.join(namespace, router)
        # Linux's usual congestion control, whatever this machine prefers.
        ip(namespace, f"route add default via {self.uplink[name].peer} congctl cubic")
        pair = f"name port{nth} up master control type veth peer name control netns {namespace}"
        run("ip", "link", "add", *pair.split())
        ip(namespace, f"address add {control}/24 dev control")
        ip(namespace, "link set control up")
        run("ip", "route", "add", self.address(name), "via", control)

    def join(self, one: str, other: str) -> tuple[End, End]:
        number = len(self.ends) // 2
        near = End(one, f"near{number}", f"10.0.{number}.1", f"10.0.{number}.2")
        far = End(other, f"far{number}", near.peer, near.address)
        if self.netem:
            run("ip", "link", "add", "name", near.device, "type", "veth", "peer", far.device)
        else:
            near.tun = far.peer_tun = open_tun(near.device)
            far.tun = near.peer_tun = open_tun(far.device)
        for end in near, far:
            run("ip", "link", "set", end.device, "netns", end.namespace)
            ip(end.namespace, f"address add {end.address}/30 dev {end.device}")
            ip(end.namespace, f"link set {end.device} up txqueuelen 4096")
        self.ends += [near, far]
        return near, far

    def shape_node(self, node: Json) -> None:
        for way, ends in ("out", self.uplink), ("in", self.downlink):
            delay, speed = node.get(f"latency_{way}_ms", 0), node[f"bandwidth_{way}_mbps"]
            self.shape(ends[node["name"]], delay, speed)

    def shape(self, end: End, delay_ms: float, mbps: float) -> None:
        """Sets the delay and the speed of what leaves through an end."""
        if self.netem:
            netem = f"dev {end.device} root netem delay {delay_ms}ms rate {mbps}mbit limit 4096"
            run(*inside(end.namespace), "tc", "qdisc", "replace", *netem.split())
        elif self.relay.stdin:
            self.relay.stdin.write(f"{end.tun} {end.peer_tun} {delay_ms} {mbps}\n".encode())
            self.relay.stdin.flush()


def open_tun(device: str) -> int:
    tun = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(tun, TUNSETIFF, struct.pack("16sH22x", device.encode(), TUN_WITHOUT_HEADER))
    return tun


def first_steps(sites: list[str], links: dict[tuple[str, str], Json]) -> dict[tuple[str, str], str]:
    """For each pair of sites, the next site on the quickest chain of links (Floyd-Warshall)."""
    best = {pair: (link.get("latency_ms", 0), pair[1]) for pair, link in links.items()}
    for via, start, goal in itertools.permutations(sites, 3):
        if (start, via) in best and (via, goal) in best:
            delay = best[start, via][0] + best[via, goal][0]
            if (start, goal) not in best or delay < best[start, goal][0]:
                best[start, goal] = (delay, best[start, via][1])
    return {pair: step for pair, (_, step) in best.items()}
