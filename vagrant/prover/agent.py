"""Root's way into a guest: QEMU's guest agent, which no fault of sshd, sudo or the firewall can shut."""

import base64
import json
import random
import socket
import time
from pathlib import Path
from typing import Any


class GuestError(Exception):
    """The trial could not be held; this says nothing about the install."""


class Channel:
    """JSON lines on a socket, as both the agent and QEMU's monitor speak them."""

    def __init__(self, path: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.connect(str(path))
        self._unread = b""

    def call(self, command: str, arguments: dict[str, Any] | None = None, timeout: float = 180) -> Any:
        number = random.getrandbits(48)
        self._socket.settimeout(timeout)
        self._socket.sendall(json.dumps({"execute": command, "arguments": arguments or {}, "id": number}).encode())
        # Events, and late answers to calls that timed out, are passed over.
        while (reply := json.loads(self._line())).get("id") != number:
            pass
        if "error" in reply:
            raise GuestError(f"{command}: {reply['error']['desc']}")
        return reply["return"]

    def _line(self) -> bytes:
        while b"\n" not in self._unread:
            if not (data := self._socket.recv(1 << 16)):
                raise GuestError("QEMU has ended")
            self._unread += data
        line, self._unread = self._unread.split(b"\n", 1)
        return line


class Job:
    """A script that runs as root in the guest."""

    def __init__(self, agent: Channel, script: str, interpreter: str = "sh -e") -> None:
        # Output goes through a file, since the agent would wait for a daemon that holds its pipe.
        wrapper = f"""export HOME=/root; cd /; job=$(mktemp -p /run); cat >$job
            {interpreter} $job >$job.out 2>&1 </dev/null; status=$?; cat $job.out; rm $job $job.out; exit $status"""
        text = base64.b64encode(script.encode()).decode()
        request = {"path": "/bin/sh", "arg": ["-c", wrapper], "input-data": text, "capture-output": True}
        self._agent, self._pid = agent, agent.call("guest-exec", request)["pid"]
        self._done: tuple[int, str] | None = None

    def poll(self) -> tuple[int, str] | None:
        """The exit code and the output, once it has ended."""
        if not self._done and (state := self._agent.call("guest-exec-status", {"pid": self._pid}))["exited"]:
            output = base64.b64decode(state.get("out-data", "")).decode(errors="replace")
            self._done = state.get("exitcode", 128), output.strip()
        return self._done

    def output(self, timeout: float = 600) -> str:
        deadline = time.monotonic() + timeout
        while not (done := self.poll()):
            if time.monotonic() > deadline:
                raise GuestError(f"a script in the guest did not end in {timeout:.0f} s")
            time.sleep(0.3)
        if done[0]:
            raise GuestError(f"a script in the guest exited with {done[0]}: {done[1][-1500:]}")
        return done[1]
