"""Stands between the host and the shells. It alone knows their pids, which mean nothing outside a sandbox."""

from __future__ import annotations

import _socket
import json
import os
import signal
from contextlib import suppress

from fairlead._server.cleanup import send_signal
from fairlead._server.member import Member
from fairlead._server.poller import Poller
from fairlead._wire import READ_BYTES, RESTORE_SIGNAL, TEMPLATE, Lines, encode, write_all

_DESCRIPTORS_OF_A_SHELL = 5
_DESCRIPTORS_OF_OUTPUT = 2
_MAX_UNREAD_BYTES = 1024**3
_LIVENESS_CHECK_MS = 50


class Relay:
    def __init__(
        self, host: int, keeper_gone: int, registry: _socket.socket, template_pid: int, is_reaper: bool
    ) -> None:
        self._host = host
        self._registry = registry
        self._is_reaper = is_reaper
        self._template_pid = template_pid
        self._is_running = True
        self._lines = Lines()
        self._members: dict[int, Member] = {}
        # Checkpoints that were woken and have not yet attached: pid to shell.
        self._restoring: dict[int, int] = {}
        self._poller = Poller()
        self._child_ended, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        signal.signal(signal.SIGTERM, lambda *_: self._stop())
        registry.setblocking(False)
        self._poller.watch(host, self._read_host)
        self._poller.watch(keeper_gone, self._stop)
        self._poller.watch(registry.fileno(), self._attach)
        self._poller.watch(self._child_ended, self._reap)

    def run(self) -> None:
        self._collect_ended()
        while self._is_running:
            self._poller.turn(None if self._is_reaper else _LIVENESS_CHECK_MS)
            while (template := self._members.get(TEMPLATE)) and template.ended_children:
                pid, status = template.ended_children.pop(0)
                self._ended(pid, _describe(status))
            if not self._is_reaper:  # Branches are then not our children, so no signal reports their end.
                for pid in [*self._restoring, *(member.pid for member in self._members.values())]:
                    if not send_signal(pid, 0):
                        self._ended(pid, "an unknown cause")

    def tell_host(self, **frame: object) -> None:
        write_all(self._host, encode(frame))

    def kill_shells(self) -> None:
        for member in self._members.values():
            send_signal(-member.pid, signal.SIGKILL)
            if member.checkpoint_pid:
                send_signal(member.checkpoint_pid, signal.SIGKILL)

    def _stop(self) -> None:
        self._is_running = False

    def _read_host(self) -> None:
        chunk = os.read(self._host, READ_BYTES)
        if not chunk:
            self._stop()
        for line in self._lines.push(chunk):
            # A frame for a shell begins `{"command":7,` or `{"reply":7,`, and is passed on unparsed.
            route, _, shell = line[: line.index(b",")].partition(b":")
            if route == b'{"type"':
                order = json.loads(line)
                if member := self._members.get(order["shell"]):
                    self._obey(order["type"], member)
            elif member := self._members.get(int(shell)):
                outlet = member.commands if route == b'{"command"' else member.replies
                outlet.write(line + b"\n")
                if outlet.queued_bytes > _MAX_UNREAD_BYTES:
                    self._obey("kill", member)

    def _obey(self, order: str, member: Member) -> None:
        if order == "interrupt":
            send_signal(member.pid, signal.SIGINT)
        elif order == "interrupt_group":
            send_signal(-member.pid, signal.SIGINT)
        elif order == "kill":
            send_signal(member.pid, signal.SIGKILL)
        elif order == "close":
            member.commands.write(encode({"type": "close"}))

    def _attach_all(self) -> None:
        while self._attach():
            pass

    def _attach(self) -> bool:
        """A shell process sends its id, its pid and the far ends of its pipes: all at first, later only its output."""
        try:
            message, extras, _, _ = self._registry.recvmsg(64, _socket.CMSG_SPACE(4 * _DESCRIPTORS_OF_A_SHELL))
        except BlockingIOError:
            return False
        descriptors = [descriptor for _, _, data in extras for descriptor in memoryview(data).cast("i")]
        numbers = [int(word) for word in message.split() if word.isdigit()]
        member = self._members.get(numbers[0]) if len(numbers) == 2 else None
        if member and member.pid == numbers[1] and len(descriptors) == _DESCRIPTORS_OF_OUTPUT:
            member.take_output(*descriptors)
            return True
        if len(numbers) != 2 or len(descriptors) != _DESCRIPTORS_OF_A_SHELL or member:
            for descriptor in descriptors:
                os.close(descriptor)
            return True
        shell, pid = numbers
        self._restoring.pop(pid, None)
        self._members[shell] = Member(self._poller, self._host, shell, pid, descriptors, self._attach_all)
        self.tell_host(type="attached", shell=shell)
        return True

    def _reap(self) -> None:
        os.read(self._child_ended, 4096)
        self._collect_ended()

    def _collect_ended(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                self._ended(ended[0], _describe(ended[1]))

    def _ended(self, pid: int, cause: str) -> None:
        self._attach_all()
        if pid in self._restoring:
            self.tell_host(type="exited", shell=self._restoring.pop(pid), cause=cause, restoring=False)
        member = next((member for member in self._members.values() if member.pid == pid), None)
        if member is None:
            if pid == self._template_pid:  # It failed before it could attach.
                self._stop()
            return
        del self._members[member.shell]
        send_signal(-pid, signal.SIGKILL)
        member.finish()
        is_restoring = False
        if member.checkpoint_pid and send_signal(member.checkpoint_pid, RESTORE_SIGNAL):
            self._restoring[member.checkpoint_pid] = member.shell
            is_restoring = True
        self.tell_host(type="exited", shell=member.shell, cause=cause, restoring=is_restoring)


def _describe(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    if code >= 0:
        return f"exit status {code}"
    try:
        return signal.Signals(-code).name
    except ValueError:
        return f"signal {-code}"
