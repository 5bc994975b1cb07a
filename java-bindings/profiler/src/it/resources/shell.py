"""A multilang component. As `spout` it emits a number each 50 ms. As `compute` or `sleep` it is a
bolt that spends 5 ms in that way on each tuple, and then emits it twice."""

import json
import os
import sys
import time
from typing import Any

STEP_S = 0.005


def receive() -> Any:
    lines = []
    while (line := sys.stdin.readline()) != "end\n":
        if not line:
            sys.exit()
        lines.append(line)
    return json.loads("".join(lines))


def send(**message: object) -> None:
    print(json.dumps(message), "end", sep="\n", flush=True)


def compute() -> None:
    until = time.process_time() + STEP_S
    while time.process_time() < until:
        pass


def main(role: str) -> None:
    receive()
    send(pid=os.getpid())
    while True:
        message = receive()
        if role == "spout":
            if message["command"] == "next":
                compute()
                time.sleep(9 * STEP_S)
                send(command="emit", tuple=[1], need_task_ids=False)
            send(command="sync")
        elif message["stream"] == "__heartbeat":
            send(command="sync")
        else:
            if role == "compute":
                compute()
            else:
                time.sleep(STEP_S)
            for _ in range(2):
                send(command="emit", tuple=message["tuple"], need_task_ids=False)
            send(command="ack", id=message["id"])


main(sys.argv[1])
