# The listener's jobs that dial what the cluster will dial.
MYPY = False
if MYPY:
    import socket
    from typing import Any, Set

    from listener_loop import Task, Wait, clock, in_thread
    from listener_sockets import CONNECT_SECONDS, POLICY, connect, outcome_of, read_line, read_until, tls_context, write

VERSION_REQUEST = "GET /version HTTP/1.1\r\nHost: %s\r\nX-Gapcheck: dial\r\nConnection: close\r\n\r\n"
IP_MTU = 14
IPV6_MTU = 24


def link_mtu(connection):
    # type: (socket.socket) -> int
    if connection.family == socket.AF_INET6:
        return connection.getsockopt(socket.IPPROTO_IPV6, IPV6_MTU)
    return connection.getsockopt(socket.IPPROTO_IP, IP_MTU)


def has_neighbour(address):
    # type: (str) -> bool
    with open("/proc/net/arp") as table:
        return any(row.split()[0] == address and row.split()[2] == "0x2" for row in table)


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

    def ask_version(self, context, connection, name):
        # type: (Any, socket.socket, str) -> str
        try:
            connection.settimeout(CONNECT_SECONDS * POLICY["slowness"])
            is_name = ":" not in name and not name.replace(".", "").isdigit()
            secure = context.wrap_socket(connection, server_hostname=name if is_name else None)
            certificate = secure.getpeercert(True) or b""
            secure.sendall((VERSION_REQUEST % name).encode())
            reply = read_until(secure, b"}").decode("latin-1")
            secure.close()
        except socket.error as error:
            text = str(error).lower().replace("_", " ")
            if "timed out" in text:
                return "silent"
            if "wrong version" in text or "unknown protocol" in text or "record layer" in text:
                return "stranger does not speak TLS"
            return "closed"
        finally:
            connection.close()
        words = reply.partition("X-Gapcheck: ")[2].split()
        if words and words[0] != self.token:
            return "untried another gapcheck run answers at the endpoint"
        if words:
            return "answered " + words[1] if self.token.encode() in certificate else "stranger ends TLS itself"
        if '"gitVersion"' in reply or '"major"' in reply or '"kind":"Status"' in reply.replace(" ", ""):
            return "api"
        status_line = "".join(letter for letter in reply.split("\n")[0][:60] if " " <= letter <= "~")
        return "stranger answers " + str(status_line) if reply else "closed"

    def do_endpoint(self, host, port, name, seconds, *wanted):
        # type: (str, str, str, str, *str) -> Task
        # Dials until a stand-in has answered, and each of `wanted` too. Gives "ANSWERS SETTLED LAST-OTHER-OUTCOME".
        context = tls_context(False)
        start = newest = clock()
        answers = set()  # type: Set[str]
        latest, other = "", "none"
        repeats = turns = misses = 0
        while True:
            try:
                outcome = yield in_thread(self.ask_version, context, (yield connect(host, port)), name)
            except socket.error as error:
                outcome = outcome_of(error)
                misses += outcome != "closed"
            if not outcome.startswith("answered "):
                other = outcome
            elif outcome[9:] in answers:
                repeats, turns, latest = repeats + 1, turns + (outcome != latest), outcome
            else:
                answers.add(outcome[9:])
                newest, repeats, turns, latest = clock(), 0, 0, outcome
            is_final = misses > 1 or other.split()[0] in ("api", "unresolved", "untried")
            if is_final or (answers and answers.issuperset(wanted)) or clock() > start + float(seconds):
                break
            yield Wait(0.2 if outcome == other or repeats > 2 * len(wanted) else 0)
        is_settled = turns > 4 * len(wanted) > 0 and clock() - newest > max(4, newest - start)
        yield "%s %d %s" % (",".join(answers) or "-", is_settled, other)

    def do_claimed(self, address, port):
        # type: (str, str) -> Task
        was_known = has_neighbour(address)
        try:
            # An old ARP entry takes the kernel about eight seconds to disprove.
            (yield connect(address, port, seconds=9 if was_known else 1.5)).close()
        except socket.error as error:
            if not has_neighbour(address):
                yield outcome_of(error)
        yield "connected"
