"""Running commands and waiting for their effects."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence

import pytest

ENV = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL": "C.UTF-8", "HOME": "/root"}
Done = subprocess.CompletedProcess[str]


def shell(
    script: str, prefix: Sequence[str] = (), check: bool = True, timeout: float = 60, env: dict[str, str] | None = None
) -> Done:
    """Run a bash script. Both its streams go through one file, so that daemons cannot hold them open."""
    with tempfile.TemporaryFile("w+", errors="replace") as out:
        code = subprocess.call(
            [*prefix, "bash", "-ec", script],
            stdin=subprocess.DEVNULL,
            stdout=out,
            stderr=out,
            env=ENV | (env or {}),
            timeout=timeout,
            # A script that starts a daemon and ends in timeout(1) orphans its process group. The kernel then wakes
            # every stopped member, so the group must hold no daemon that another script has stopped.
            start_new_session=True,
        )
        out.seek(0)
        output = out.read()
    if check and code:
        raise RuntimeError(f"{script}\nexit {code}: {output}")
    return subprocess.CompletedProcess(script, code, output)


def succeeds(script: str) -> bool:
    return shell(script, check=False).returncode == 0


def wait_until(condition: Callable[[], object], seconds: float = 30) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the lab did not reach the expected state")
        time.sleep(0.05)


def need(program: str) -> str:
    """The path of a program. Skips the test where it is not installed."""
    return shutil.which(program) or shutil.which(program, path=ENV["PATH"]) or pytest.skip(f"needs {program}")
