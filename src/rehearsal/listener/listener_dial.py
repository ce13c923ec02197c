# The listener's jobs that dial what the cluster will dial.
MYPY = False
if MYPY:
    import socket

    from listener_loop import Task, clock
    from listener_sockets import CONNECT_SECONDS, POLICY, connect, read_line, write

IP_MTU = 14
IPV6_MTU = 24


def link_mtu(connection):
    # type: (socket.socket) -> int
    if connection.family == socket.AF_INET6:
        return connection.getsockopt(socket.IPPROTO_IPV6, IPV6_MTU)
    return connection.getsockopt(socket.IPPROTO_IP, IP_MTU)


class Caller(object):
    def __init__(self, token, index):
        # type: (str, str) -> None
        self.token, self.index = token, index

    def do_connect(self, host, port):
        # type: (str, str) -> Task
        (yield connect(host, port)).close()
        yield "connected"

    def do_time(self, host, port):
        # type: (str, str) -> Task
        # The first may wait for ARP, and any for a busy processor.
        quickest = CONNECT_SECONDS * POLICY["slowness"]
        for _ in range(3):
            start = clock()
            (yield connect(host, port)).close()
            quickest = min(quickest, clock() - start)
        yield "took %d" % (quickest * 1000)

    def do_greet(self, host, port, size):
        # type: (str, str, str) -> Task
        connection = yield connect(host, port)
        try:
            yield write(connection, self.token.encode() + b"\n")
            token, index = (yield read_line(connection)).decode().split()
        except (socket.error, ValueError):
            yield "intercepted"
        if token != self.token:
            yield "intercepted"
        if size == "large":
            # Exactly one segment: a longer write would cross virtual links as one oversized packet.
            segment = b"x" * (connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG) - 1) + b"\n"
            try:
                yield write(connection, segment)
                yield read_line(connection)
            except socket.timeout:
                yield "answered %s %d" % (index, link_mtu(connection))
        connection.close()
        yield "answered " + index

    def do_send(self, host, port, size):
        # type: (str, str, str) -> Task
        # One way, as VXLAN is: a firewall may rightly drop a reply. The far end reports what it heard.
        connection = yield connect(host, port, socket.SOCK_DGRAM)
        mtu = min(link_mtu(connection), 65000)
        label = "%s %s:%s" % (self.token, self.index, port)
        large = (label + ":large").ljust(mtu - (48 if connection.family == socket.AF_INET6 else 28))
        connection.send(label.encode())
        for datagram in [label, large][: 1 + (size == "large")] * POLICY["tries"]:
            try:
                connection.send(datagram.encode())
            except socket.error:
                pass
        connection.close()
        yield "sent %d" % mtu
