# Reaches a service under a deadline. It is sent ahead of the programs that need it.
import errno
import socket
import threading
import time

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Sequence

PATIENCE = 4.0
# gapcheck sets these before it calls main, so they are read through the two functions below.
SLOWNESS, BUSY, PAUSES = 1, [0], [0.0]
SOCKET_FAULTS = {
    errno.ECONNREFUSED: "refused",
    errno.ETIMEDOUT: "timeout",
    errno.EHOSTUNREACH: "no-route",
    errno.ENETUNREACH: "no-route",
    errno.EACCES: "no-route",
    errno.EPERM: "no-route",
}


class Fault(Exception):
    def __init__(self, kind, detail=""):
        # type: (str, Any) -> None
        Exception.__init__(self, kind)
        self.kind = kind
        # Without quotes, masking a credential in the detail cannot break the JSON around it.
        text = "%s" % (detail,)
        self.detail = "".join(c for c in text[:300] if " " <= c <= "~" and c not in "\"'\\")

    def report(self):
        # type: () -> Dict[str, str]
        return {"kind": self.kind, "detail": self.detail}


def scaled(seconds):
    # type: (float) -> float
    return seconds * SLOWNESS


def with_retries(ask):
    # type: (Callable[[], Any]) -> Any
    """Asks again while a server that has been reached says that it is busy, or hangs up."""
    for pause in PAUSES:
        try:
            response = ask()
            if response.status not in BUSY:
                return response
            wanted = response.headers.get("retry-after", "")
            pause = min(float(wanted), scaled(5)) if wanted.isdigit() else pause
        except Fault as fault:
            if fault.kind != "closed":
                raise
        time.sleep(pause)
    return ask()


def socket_fault(error):
    # type: (Exception) -> Fault
    timed_out = isinstance(error, socket.timeout) or "timed out" in str(error)
    return Fault("timeout" if timed_out else SOCKET_FAULTS.get(getattr(error, "errno", 0), "closed"), error)


def run_together(jobs, seconds):
    # type: (Sequence[Callable[[], None]], float) -> None
    """Returns when all the jobs have ended, or the time is up."""
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.daemon = True
        thread.start()
    deadline = time.time() + seconds
    for thread in threads:
        thread.join(max(0, deadline - time.time()))


def packed(address):
    # type: (str) -> Optional[bytes]
    """None for a name."""
    try:
        return socket.inet_pton(socket.AF_INET6 if ":" in address else socket.AF_INET, address)
    except (EnvironmentError, UnicodeError, TypeError, ValueError):
        return None


def resolve_all(names):
    # type: (Sequence[str]) -> Dict[str, List[str]]
    """Leaves out a name for which no name server answers in time."""
    answers = {}  # type: Dict[str, List[str]]

    def job(name):
        # type: (str) -> Callable[[], None]
        def look_up():
            # type: () -> None
            try:
                answers[name] = [str(row[4][0]) for row in socket.getaddrinfo(name, None, 0, socket.SOCK_STREAM)]
            except (EnvironmentError, UnicodeError):
                answers[name] = []

        return look_up

    # Long enough for the resolver to give up on a dead first name server and ask the second.
    run_together([job(name) for name in names], scaled(7))
    return dict(answers)


def resolve(name):
    # type: (str) -> List[str]
    addresses = [name] if packed(name) else resolve_all([name]).get(name)
    if not addresses:
        raise Fault("unresolved", "no name server answers" if addresses is None else "")
    return addresses


def dial(addresses, port, prepare=None):
    # type: (Sequence[str], int, Optional[Callable[[socket.socket], None]]) -> socket.socket
    faults = []
    for address in addresses[:3]:
        try:
            link = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
            link.settimeout(scaled(PATIENCE))
            if prepare:
                prepare(link)
            link.connect((address, port))
            return link
        except EnvironmentError as error:
            faults.append(socket_fault(error))
    # A family that this node cannot route says least about the service.
    raise min(faults, key=lambda fault: fault.kind == "no-route")
