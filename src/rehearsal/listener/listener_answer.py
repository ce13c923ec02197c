# The listener's jobs that open the cluster's ports, and answer on them with the run's token and the node's index.
import errno
import select

MYPY = False
if MYPY:
    import os
    import socket
    from typing import Any, List, Set

    from listener_loop import FOREVER, Loop, Task, Wait, in_thread
    from listener_sockets import POLICY, REPLY_SECONDS, await_socket, read_line, read_until, tls_context, write

SO_RCVBUFFORCE = 33
HTTP_REPLY = "HTTP/1.1 %d Stand-in\r\nX-Gapcheck: %s %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s"
BODIES = {200: "ok pong", 400: "Bad Request", 401: "Unauthorized", 403: "Forbidden"}
SSL3_HELLO = b"\x16\x03\x00"
TLS_ALERT = b"\x15\x03\x00\x00\x02\x02\x28"


def next_connection(server):
    # type: (Any) -> Any
    if hasattr(server, "accept"):
        return server.accept()[0]
    return socket.socket(server.family, socket.SOCK_STREAM, 0, server._accept()[0])


def enlarge_buffer(server):
    # type: (socket.socket) -> None
    # A whole wave of workers sends at once. Only root may go beyond the system's limit.
    try:
        server.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 4 << 20)
    except socket.error:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)


def has_overflowed(inodes):
    # type: (Set[str]) -> bool
    tables = [path for path in ("/proc/net/udp", "/proc/net/udp6") if os.access(path, os.R_OK)]
    rows = [row.split() for path in tables for row in open(path)]
    return any(row[9] in inodes and row[-1] != "0" for row in rows)


class StandIn(object):
    def __init__(self, loop, token, index):
        # type: (Loop, str, str) -> None
        self.loop, self.token, self.index = loop, token, index
        self.held = []  # type: List[socket.socket]
        self.tls = None  # type: Any
        self.datagrams = set()  # type: Set[str]
        self.udp_inodes = set()  # type: Set[str]
        self.api_port, self.refusal, self.open_paths = 0, 403, [""]

    def do_lock(self):
        # type: () -> str
        lock = socket.socket(socket.AF_UNIX)
        try:
            lock.bind("\0gapcheck-rehearsal")
        except socket.error as error:
            if error.errno == errno.EADDRINUSE:
                return "busy"
            raise
        self.held.append(lock)
        return "ok"

    def do_certificate(self, *pems):
        # type: (*str) -> str
        paths = []
        for pem in pems:
            read_end, write_end = os.pipe()
            os.write(write_end, bytes(bytearray.fromhex(pem)))
            os.close(write_end)
            paths.append("/proc/self/fd/%d" % read_end)
        context = tls_context(True)
        context.load_cert_chain(*paths)
        self.tls = context
        return "ok"

    def do_api(self, port, refusal, *open_paths):
        # type: (str, str, *str) -> str
        self.api_port, self.refusal, self.open_paths = int(port), int(refusal), list(open_paths)
        return "ok"

    def status_for(self, request, has_tls):
        # type: (str, bool) -> int
        # As the API server would answer, so that any balancer's health check is put to the test.
        method, target = request.split()[:2]
        headers = request.lower()
        if "\nx-gapcheck:" in headers:
            return 200
        if not has_tls or (" http/1.1\r" in headers and "\nhost:" not in headers):
            return 400
        is_open = method.upper() == "GET" and target.partition("?")[0] in self.open_paths
        return 200 if is_open or target == "*" or "\nauthorization:" in headers else self.refusal

    def do_listen(self, protocol, port, address):
        # type: (str, str, str) -> str
        if not self.held:
            return "unlocked"
        is_tcp = protocol == "tcp"
        family, anywhere = (socket.AF_INET6, "::") if ":" in address else (socket.AF_INET, "")
        # Another program may hold the port on loopback only.
        for host in (anywhere, address):
            server = socket.socket(family, socket.SOCK_STREAM if is_tcp else socket.SOCK_DGRAM)
            try:
                server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, int(is_tcp))
                server.bind((host, int(port)))
                if is_tcp:
                    server.listen(1024)
            except socket.error:
                server.close()
                continue
            if not is_tcp:
                enlarge_buffer(server)
                self.udp_inodes.add(str(os.fstat(server.fileno()).st_ino))
            server.setblocking(False)
            self.loop.start(self.accept(server) if is_tcp else self.overhear(server))
            return "ok"
        return "taken"

    def accept(self, server):
        # type: (socket.socket) -> Task
        while (yield Wait(FOREVER, server.fileno())):
            try:
                connection = next_connection(server)
            except socket.error:
                # Out of descriptors for the moment.
                yield Wait(0.05)
            else:
                self.loop.start(self.serve(connection))

    def serve(self, connection):
        # type: (socket.socket) -> Task
        try:
            connection.setblocking(False)
            yield await_socket(connection, select.POLLIN, 2 * REPLY_SECONDS)
            start = connection.recv(3, socket.MSG_PEEK)
            if not self.token.encode().startswith(start):
                yield in_thread(self.serve_http, connection, start)
            elif (yield read_line(connection)) == self.token.encode() + b"\n":
                yield write(connection, ("%s %s\n" % (self.token, self.index)).encode())
                yield write(connection, (yield read_line(connection)))
        except Exception:
            # A client that hangs up or talks nonsense is its own problem.
            pass
        connection.close()

    def serve_http(self, connection, start):
        # type: (socket.socket, bytes) -> None
        connection.settimeout(2 * REPLY_SECONDS * POLICY["slowness"])
        if start == SSL3_HELLO:
            # HAProxy's ssl-hello-chk speaks SSL 3, and is content with any record in reply.
            connection.recv(4096)
            connection.sendall(TLS_ALERT)
            return
        if start[:1] == b"\x16":
            connection = self.tls.wrap_socket(connection, server_side=True)
        request = read_until(connection, b"\n")
        if b" HTTP/1." in request and not request.startswith(b"PROXY"):
            if b"\r\n\r\n" not in request:
                request += connection.recv(8192)
            is_api = connection.getsockname()[1] == self.api_port
            status = self.status_for(request.decode("latin-1"), start[:1] == b"\x16") if is_api else 200
            body = BODIES[status]
            connection.sendall((HTTP_REPLY % (status, self.token, self.index, len(body), body)).encode())
        connection.close()

    def overhear(self, server):
        # type: (socket.socket) -> Task
        while (yield Wait(FOREVER, server.fileno())):
            try:
                while True:
                    words = server.recv(70000).decode("latin-1").split()
                    if len(words) > 1 and words[0] == self.token:
                        self.datagrams.add(words[1])
            except socket.error:
                # All are read.
                pass

    def do_heard(self, expected):
        # type: (str) -> Task
        has_all = yield Wait(1.5 * POLICY["slowness"], until=lambda: len(self.datagrams) >= int(expected))
        yield " ".join(list(self.datagrams) + ["overflow"] * (not has_all and has_overflowed(self.udp_inodes)))
