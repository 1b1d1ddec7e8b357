"""Starts the kernel's three standing processes.

    keeper     the host's child; waits for the relay
    relay      passes frames and output, signals shells and reports their ends
    template   shell 0: preloads modules, and is the parent of each new shell

The keeper and the relay are in different sessions, and whichever outlives the other cleans up.
"""

from __future__ import annotations

import _socket
import json
import os
import signal
import sys

from fairlead._server import cleanup, venv
from fairlead._server.relay import Relay
from fairlead._shell.shell import Shell

HOST = 3


def main(settings_json: str) -> None:
    settings = json.loads(settings_json)
    os.set_blocking(HOST, True)
    cleanup.adopt_orphans()
    keeper_gone, keeper_alive = os.pipe()
    folder = venv.choose_folder(settings["host_pid"])
    if relay_pid := os.fork():
        os.close(HOST)
        status = os.waitstatus_to_exitcode(os.waitpid(relay_pid, 0)[1])
        cleanup.sweep(folder)
        os._exit(status if status >= 0 else 128 - status)

    os.close(keeper_alive)
    os.setsid()
    is_reaper = cleanup.adopt_orphans()
    folder_lock = venv.prepare(folder, settings["venv"])
    registry, registry_of_shells = _socket.socketpair(_socket.AF_UNIX, _socket.SOCK_DGRAM)
    template_pid = os.fork()
    if template_pid == 0:
        registry.close()
        for descriptor in (HOST, keeper_gone, folder_lock):
            os.close(descriptor)
        Shell(registry_of_shells.detach(), settings).serve()

    registry_of_shells.close()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    relay = Relay(HOST, keeper_gone, registry, template_pid, is_reaper)
    try:
        relay.tell_host(type="ready", python=sys.executable, version=sys.version.split()[0])
        relay.run()
    except (BrokenPipeError, ConnectionResetError):
        pass
    finally:
        relay.kill_shells()
        cleanup.sweep(folder)
    os._exit(0)
