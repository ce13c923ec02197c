# What the rehearsal's listener needs to answer and to dial. It is sent ahead of the listener's other files.
import errno
import os
import sys

MYPY = False
if MYPY:
    import socket
    from _thread import start_new_thread
    from typing import Any, Callable
else:
    # Importing socket and threading would double the start-up time. TLS brings in the former when it is needed.
    import _socket as socket

    start_new_thread = __import__("thread" if sys.version_info[0] == 2 else "_thread").start_new_thread

CONNECT_SECONDS = 3.0
REPLY_SECONDS = 5.0
# gapcheck sets these at the start.
POLICY = {"slowness": 1, "tries": 1}


class Failure(Exception):
    pass


def spawn(work, *arguments):
    # type: (Callable[..., Any], *Any) -> None
    start_new_thread(work, arguments)


def clock():
    # type: () -> float
    return os.times()[4]


def outcome_of(error):
    # type: (Exception) -> str
    code = getattr(error, "errno", None)
    if isinstance(error, Failure):
        return str(error)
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


def connect(host, port, kind=socket.SOCK_STREAM, seconds=0.0):
    # type: (str, str, int, float) -> socket.socket
    problem = Failure("unresolved")  # type: Exception
    # The kernel repeats a SYN after 1 s and then ever more slowly, so new tries get further past lost packets.
    limits = [seconds] if seconds else [1.1] * (POLICY["tries"] - 1)
    # Given bytes, getaddrinfo does not load the slow IDNA codec.
    for family, _, _, _, address in socket.getaddrinfo(host.encode(), int(port), 0, kind)[:2]:
        for limit in limits:
            try:
                connection = socket.socket(family, kind)
                connection.settimeout(limit * POLICY["slowness"])
                connection.connect(address)
                connection.settimeout(REPLY_SECONDS * POLICY["slowness"])
                return connection
            except socket.error as error:
                problem = error
                if not isinstance(error, socket.timeout):
                    break
    raise problem


def read_until(connection, end):
    # type: (socket.socket, bytes) -> bytes
    data = b""
    while end not in data and len(data) < 70000:
        chunk = connection.recv(70000)
        if not chunk:
            break
        data += chunk
    return data


def tls_context(server):
    # type: (bool) -> Any
    import ssl

    globals()["socket"] = __import__("socket")

    modern = "PROTOCOL_TLS_SERVER" if server else "PROTOCOL_TLS_CLIENT"
    context = ssl.SSLContext(getattr(ssl, modern, None) or ssl.PROTOCOL_SSLv23)
    # No certificate exists before the install; the token in the reply proves who answered.
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context
