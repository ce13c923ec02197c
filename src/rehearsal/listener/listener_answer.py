# The listener's jobs that open the cluster's ports, and answer on them with the run's token and the node's index.
import errno
import select

MYPY = False
if MYPY:
    import os
    import socket
    from typing import Any, Callable, List, Set

    from listener_loop import FOREVER, Loop, Task, Wait, on_demand
    from listener_sockets import POLICY, REPLY_SECONDS, await_socket, read_line, write

SO_RCVBUFFORCE = 33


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


class StandIn(object):
    def __init__(self, loop, token, index, api):
        # type: (Loop, str, str, Callable[[], Any]) -> None
        self.loop, self.token, self.index, self.api = loop, token, index, api
        self.held = []  # type: List[socket.socket]
        self.datagrams = set()  # type: Set[str]
        self.udp_inodes = set()  # type: Set[str]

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
                yield on_demand("in_thread")(self.api().serve_http, connection, start)
            elif (yield read_line(connection)) == self.token.encode() + b"\n":
                yield write(connection, ("%s %s\n" % (self.token, self.index)).encode())
                yield write(connection, (yield read_line(connection)))
        except Exception:
            # A client that hangs up or talks nonsense is its own problem.
            pass
        connection.close()

    def overhear(self, server):
        # type: (socket.socket) -> Task
        while (yield Wait(FOREVER, server.fileno())):
            try:
                while True:
                    # The padding of a large one need not be read: it has arrived whole or not at all.
                    words = server.recv(100).decode("latin-1").split()
                    if len(words) > 1 and words[0] == self.token:
                        self.datagrams.add(words[1])
            except socket.error:
                # All are read.
                pass

    def do_heard(self, expected):
        # type: (str) -> Task
        has_all = yield Wait(1.5 * POLICY["slowness"], until=lambda: len(self.datagrams) >= int(expected))
        has_lost_some = not has_all and on_demand("has_overflowed")(self.udp_inodes)
        yield " ".join(list(self.datagrams) + ["overflow"] * has_lost_some)
