# What the listener needs only when a call blocks or fails. It is compiled on demand.
import errno
import sys

MYPY = False
if MYPY:
    import os
    import socket
    from _thread import start_new_thread
    from typing import Any, Callable, List, Set

    from listener_loop import FOREVER, Task, Wait
else:
    start_new_thread = __import__("thread" if sys.version_info[0] == 2 else "_thread").start_new_thread


def outcome_of(error):
    # type: (Exception) -> str
    code = getattr(error, "errno", None)
    if isinstance(error, socket.gaierror):
        return "unresolved"
    if isinstance(error, socket.timeout) or code == errno.ETIMEDOUT:
        return "timeout"
    if code == errno.ECONNREFUSED:
        return "refused"
    if code == errno.ECONNRESET:
        return "closed"
    if code in (errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EHOSTDOWN, errno.EACCES, errno.EPERM, errno.EINVAL):
        return "rejected " + os.strerror(code or 0)
    return "untried " + " ".join(repr(error).split())[:200]


def has_overflowed(inodes):
    # type: (Set[str]) -> bool
    tables = [path for path in ("/proc/net/udp", "/proc/net/udp6") if os.access(path, os.R_OK)]
    rows = [row.split() for path in tables for row in open(path)]
    return any(row[9] in inodes and row[-1] != "0" for row in rows)


def in_thread(work, *arguments):
    # type: (Callable[..., Any], *Any) -> Task
    # For what can only block: the resolver, and TLS.
    outcome = []  # type: List[Any]
    read_end, write_end = os.pipe()

    def run():
        # type: () -> None
        try:
            outcome.append(work(*arguments))
        except Exception as error:
            outcome.append(error)
        os.close(write_end)

    start_new_thread(run, ())
    yield Wait(FOREVER, read_end)
    os.close(read_end)
    if isinstance(outcome[0], Exception):
        raise outcome[0]
    yield outcome[0]
