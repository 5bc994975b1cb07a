"""Namespaces of the testbed's own. Storm takes code from anyone who can reach it, and whatever is
started or configured in them ends with them, however that comes about."""

import os
import sys

from .common import Failure, run

MARK = "EDGEDAG_TESTBED_SANDBOX"


def command(*arguments: object) -> list[str]:
    """The testbed's command line with these arguments, in new namespaces."""
    user = ["--map-root-user"] if os.geteuid() else []
    spaces = ["--net", "--pid", "--uts", "--mount-proc", "--fork", "--kill-child"]
    # The shell is process 1: it reaps orphans, and when it ends the kernel ends all the others.
    first = ["bash", "-c", '"$@"; exit $?', "testbed", "env", f"{MARK}=1"]
    testbed = [sys.executable, "-m", "testbed", *map(str, arguments)]
    return ["setpriv", "--pdeathsig", "KILL", "unshare", *user, *spaces, *first, *testbed]


def enter() -> None:
    """Starts this command over in new namespaces, unless it is in them."""
    if MARK not in os.environ:
        again = command(*sys.argv[1:])
        os.execvp(again[0], again)
    if os.getppid() != 1:
        raise Failure(f"{MARK} is set outside the testbed's namespaces")
    run("mount", "-t", "tmpfs", "tmpfs", "/run")
    run("hostname", "nimbus")
    run("ip", "link", "set", "lo", "up")
