"""Calls a function in fresh network, mount and PID namespaces. Whatever it starts dies with it."""

import ctypes
import functools
import json
import os
import signal
import subprocess
import tempfile
import traceback
from collections.abc import Callable
from typing import Any, NoReturn

from shell import shell, succeeds

CLONE_NEWNS, CLONE_NEWPID, CLONE_NEWNET = 0x20000, 0x20000000, 0x40000000
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None, use_errno=True)


@functools.cache
def available() -> bool:
    return succeeds("unshare --net --mount --pid --fork --mount-proc ip link set lo up")


def call_isolated(function: Callable[[], Any]) -> Any:
    """Returns the function's result, which must be JSON."""
    with tempfile.TemporaryFile("w+") as result:

        def enter() -> None:
            if LIBC.unshare(CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET):
                raise OSError(ctypes.get_errno(), "unshare failed")
            _in_child(init)

        def init() -> None:
            shell("mount --make-rprivate /; mount -t proc proc /proc; ip link set lo up")
            # faketime names its semaphores after its process id, which other tests' namespaces have too.
            shell("mount -t tmpfs tmpfs /dev/shm")
            _in_child(work, reap_orphans=True)

        def work() -> None:
            json.dump(function(), result)
            result.flush()

        _in_child(enter)
        result.seek(0)
        return json.load(result)


def _in_child(body: Callable[[], None], reap_orphans: bool = False) -> None:
    child = os.fork()
    if child == 0:
        _run_and_exit(body)
    ended, status = 0, 0
    while ended != child:
        ended, status = os.waitpid(-1 if reap_orphans else child, 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), "the isolated test")


def _run_and_exit(body: Callable[[], None]) -> NoReturn:
    try:
        LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
        body()
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
