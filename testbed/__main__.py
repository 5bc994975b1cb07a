"""Real Storm on one Linux machine, with each node in a network namespace of its own."""

import argparse
import sys
from pathlib import Path

from . import cases, latency, sandbox, shaping
from .cluster import PROFILING, Cluster
from .common import ROOT, Failure, as_json
from .experiment import Trial
from .network import Network, unshaped

HOME = ROOT / "target/testbed"


def up(args: argparse.Namespace) -> None:
    """Run a problem as a synthetic topology, placed by EdgeDAG and profiled, until Ctrl-C."""
    sandbox.enter()
    cluster = Cluster(args.problem, args.folder.resolve())
    for left_out in unshaped(cluster.problem):
        print(f"warning: not shaped: {left_out}", file=sys.stderr)
    for component, hosts in cluster.submit("app", PROFILING).items():
        print(f"{component}: {', '.join(hosts)}")
    print(f"{cluster.status('app')}\nLogs are under {cluster.home}/logs.")
    latency.await_flow(cluster, "app")
    for _ in range(0, args.seconds, 5):
        print(*(f"{key} {value}" for key, value in latency.measure(cluster, "app", 5).items()), sep=", ")


def links(args: argparse.Namespace) -> None:
    """Check the shaping of a problem's access links with ping and iperf3."""
    sandbox.enter()
    problem = as_json(args.problem, HOME / "links/problem.json")
    shaping.check(Network(problem, HOME / "links"), problem["nodes"])


def trial(args: argparse.Namespace) -> None:
    """Run one case of the experiment."""
    sandbox.enter()
    case = next((case for case in cases.real() if case.name == args.name), None)
    if not case:
        raise Failure(f"there is no case {args.name!r}")
    Trial(case, args.folder / f"{case.name}.json", HOME / "trial").complete()


def main() -> None:
    parser = argparse.ArgumentParser(prog="testbed/run", description=__doc__)
    commands = parser.add_subparsers(required=True)
    made = {}
    for command in (up, links, trial):
        made[command] = commands.add_parser(command.__name__, help=command.__doc__)
        made[command].set_defaults(command=command)
    for command in up, links:
        made[command].add_argument("problem", type=Path)
    made[up].add_argument("--seconds", type=int, default=10**9, help="end by itself")
    made[up].add_argument("--folder", type=Path, default=HOME / "up", help="for files and logs")
    made[trial].add_argument("name")
    made[trial].add_argument("--folder", type=Path, default=HOME / "results")
    args = parser.parse_args()
    try:
        args.command(args)
    except Failure as failure:
        print(f"error: {failure}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


main()
