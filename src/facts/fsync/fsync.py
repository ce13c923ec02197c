# Times synced writes as etcd's log makes them, to a file that has no name and so cannot be left behind.
import json
import os
import sys
import time

MYPY = False
if MYPY:
    from typing import Any, Dict, List

# Python 2.7 lacks the name. The bit is the same on x86 and Arm.
O_TMPFILE = getattr(os, "O_TMPFILE", 0o20000000 | os.O_DIRECTORY)
RECORD_BYTES = 2300
MOST_SAMPLES = 100
MOST_SECONDS = 0.8
clock = getattr(time, "monotonic", time.time)


def open_nameless(folder):
    # type: (str) -> int
    try:
        return os.open(folder, O_TMPFILE | os.O_WRONLY, 0o600)
    except OSError:
        # The kernel of CentOS 7, and some file systems, cannot.
        path = os.path.join(folder, ".gapcheck.%d" % os.getpid())
        descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600)
        os.unlink(path)
        return descriptor


def sample(descriptor):
    # type: (int) -> List[int]
    microseconds = []  # type: List[int]
    deadline = clock() + MOST_SECONDS
    while len(microseconds) < MOST_SAMPLES and clock() < deadline:
        os.write(descriptor, os.urandom(RECORD_BYTES))
        start = clock()
        os.fdatasync(descriptor)
        microseconds.append(max(0, int((clock() - start) * 1e6)))
    return sorted(microseconds)


def main(request):
    # type: (Dict[str, Any]) -> None
    try:
        descriptor = open_nameless(request["folder"])
        samplings = [sample(descriptor)]
        # One slow moment must not fail a node.
        if samplings[0][len(samplings[0]) // 2] > request["heartbeat_ms"] * 1000:
            samplings.append(sample(descriptor))
    except OSError as error:
        sys.exit(error.strerror)
    print(json.dumps(samplings))
