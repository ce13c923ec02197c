# What the listener needs to answer and to dial.
import errno
import select

MYPY = False
if MYPY:
    import os
    import socket

    from listener_loop import Task, Wait, on_demand
else:
    # TLS brings in the whole module when it is needed.
    import _socket as socket

CONNECT_SECONDS = 3.0
REPLY_SECONDS = 5.0
# gapcheck sets these at the start.
POLICY = {"slowness": 1, "tries": 1}


def connect(host, port, kind=socket.SOCK_STREAM, seconds=0.0):
    # type: (str, str, int, float) -> Task
    # Given bytes, getaddrinfo does not load the slow IDNA codec.
    question = (host.encode(), int(port), 0, kind)
    try:
        addresses = socket.getaddrinfo(*question + (0, socket.AI_NUMERICHOST))
    except socket.gaierror:
        addresses = yield on_demand("in_thread")(socket.getaddrinfo, *question)
    code = errno.EHOSTUNREACH
    # The kernel repeats a SYN after 1 s and then ever more slowly, so new tries get further past lost packets.
    limits = [seconds] if seconds else [1.1] * (POLICY["tries"] - 1)
    for family, _, _, _, address in addresses[:2]:
        for limit in limits:
            connection = socket.socket(family, kind)
            connection.setblocking(False)
            code = connection.connect_ex(address)
            if code == errno.EINPROGRESS:
                has_ended = yield Wait(limit * POLICY["slowness"], connection.fileno(), select.POLLOUT)
                code = connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR) if has_ended else errno.ETIMEDOUT
            if code == 0:
                yield connection
            connection.close()
            if code != errno.ETIMEDOUT:
                break
    raise socket.error(code, os.strerror(code))


def await_socket(connection, events=select.POLLIN, seconds=REPLY_SECONDS):
    # type: (socket.socket, int, float) -> Task
    if not (yield Wait(seconds * POLICY["slowness"], connection.fileno(), events)):
        raise socket.timeout()


def write(connection, data):
    # type: (socket.socket, bytes) -> Task
    data = data[connection.send(data) :]
    while data:
        yield await_socket(connection, select.POLLOUT)
        data = data[connection.send(data) :]


def read_line(connection):
    # type: (socket.socket) -> Task
    data, chunk = b"", b"."
    while chunk and b"\n" not in data and len(data) < 70000:
        yield await_socket(connection)
        chunk = connection.recv(4096)
        data += chunk
    yield data
