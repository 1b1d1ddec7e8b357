"""Times ipykernel through jupyter_client. Each input line names a measurement, and gets its figure as an answer."""

import json
import sys
import time

from jupyter_client.blocking import BlockingKernelClient
from jupyter_client.manager import KernelManager


def start() -> tuple[KernelManager, BlockingKernelClient]:
    manager = KernelManager()
    manager.start_kernel()
    client = manager.client()
    client.start_channels()
    client.wait_for_ready()
    return manager, client


def stop(manager: KernelManager, client: BlockingKernelClient) -> None:
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def run(client: BlockingKernelClient, code: str) -> str:
    return client.execute_interactive(code, output_hook=lambda _: None, stop_on_error=False)["content"]["status"]


def cold(code: str) -> float:
    began = time.perf_counter()
    fresh = start()
    assert run(fresh[1], code) == "ok"
    elapsed = time.perf_counter() - began
    stop(*fresh)
    return elapsed * 1000


def cells(code: str, count: int) -> float:
    began = time.perf_counter()
    for _ in range(count):
        assert run(client, code) == "ok"
    return (time.perf_counter() - began) * 1000 / count


def pid() -> int:
    return manager.provisioner.pid


manager, client = start()
try:
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print({"cold": cold, "cells": cells, "pid": pid}[name](*arguments), flush=True)
finally:
    stop(manager, client)
