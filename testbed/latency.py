"""What the synthetic topology's sinks have logged, and how busy the host was meanwhile."""

import time
from dataclasses import dataclass
from pathlib import Path

from .cluster import Cluster, host_of
from .common import Json, eventually


@dataclass
class Delivery:
    """`weight` source messages reach a sink. `sample_ms` is the latency of one of them."""

    at_s: float
    weight: float
    mean_ms: float
    sample_ms: float
    windows_ms: float
    sink: str
    host: str


def deliveries(cluster: Cluster, topology: str, since_s: float = 0) -> list[Delivery]:
    found = []
    for log in cluster.logs(topology):
        # The last line may be half written.
        for line in log.read_text(errors="replace").split("\n")[:-1]:
            if fields := line.partition("Replica [INFO] delivery ")[2].split(maxsplit=5):
                at, weight, *times = map(float, fields[:5])
                mean, sample, windows = (micros / 1e3 for micros in times)
                host = host_of(log.parent)
                found.append(Delivery(at / 1e6, weight, mean, sample, windows, fields[5], host))
    return sorted((one for one in found if one.at_s >= since_s), key=lambda one: one.at_s)


def await_flow(cluster: Cluster, topology: str) -> None:
    now = time.time()
    eventually(f"tuples reach a sink of {topology}", lambda: deliveries(cluster, topology, now))


def mean_ms(some: list[Delivery], with_windows: bool = True) -> float:
    total = sum(
        one.weight * (one.mean_ms - (0 if with_windows else one.windows_ms)) for one in some
    )
    return total / sum(one.weight for one in some)


def p95_ms(some: list[Delivery]) -> float:
    left = 0.05 * sum(one.weight for one in some)
    for one in sorted(some, key=lambda one: -one.sample_ms):
        if (left := left - one.weight) <= 0:
            break
    return one.sample_ms


def grows(some: list[Delivery]) -> bool:
    """Storm's buffers hide an overload for minutes, so it shows only as latency that keeps rising."""
    third = len(some) // 3
    first, middle, last = (mean_ms(some[n * third : (n + 1) * third], False) for n in range(3))
    return first < middle < last and last > 1.3 * first + 50


def cpu_ticks() -> list[int]:
    return [int(word) for word in Path("/proc/stat").read_text().split()[1:9]]


def measure(cluster: Cluster, topology: str, seconds: float) -> Json:
    since, before = time.time(), cpu_ticks()
    time.sleep(seconds)
    ticks = [after - earlier for after, earlier in zip(cpu_ticks(), before, strict=True)]
    _, low_priority, _, idle, waiting, *_ = ticks
    host = {
        "host_load": round(1 - (idle + waiting + low_priority) / sum(ticks), 3),
        "host_low_priority_load": round(low_priority / sum(ticks), 3),
    }
    some = deliveries(cluster, topology, since)
    if len(some) < 3:
        return {"deliveries": len(some), "saturated": True, **host}
    return {
        "deliveries": len(some),
        "mean_ms": round(mean_ms(some), 2),
        "outside_windows_ms": round(mean_ms(some, with_windows=False), 2),
        "p95_ms": round(p95_ms(some), 2),
        "saturated": grows(some),
        **host,
    }
