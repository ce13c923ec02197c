# The listener's jobs that act as the API server, or as its client. Most nodes need none, so it is compiled on demand.
MYPY = False
if MYPY:
    import os
    import socket
    from typing import Any, Set

    from listener_loop import Task, Wait, clock
    from listener_slow import in_thread, outcome_of
    from listener_sockets import CONNECT_SECONDS, POLICY, REPLY_SECONDS, connect

HTTP_REPLY = "HTTP/1.1 %d Stand-in\r\nX-Gapcheck: %s %s\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%s"
BODIES = {200: "ok pong", 400: "Bad Request", 401: "Unauthorized", 403: "Forbidden"}
SSL3_HELLO = b"\x16\x03\x00"
TLS_ALERT = b"\x15\x03\x00\x00\x02\x02\x28"
VERSION_REQUEST = "GET /version HTTP/1.1\r\nHost: %s\r\nX-Gapcheck: dial\r\nConnection: close\r\n\r\n"


def read_until(connection, end):
    # type: (socket.socket, bytes) -> bytes
    # It blocks, and so belongs in a thread.
    data, chunk = b"", b"."
    while chunk and end not in data and len(data) < 70000:
        chunk = connection.recv(70000)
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


def has_neighbour(address):
    # type: (str) -> bool
    with open("/proc/net/arp") as table:
        return any(row.split()[0] == address and row.split()[2] == "0x2" for row in table)


class Api(object):
    def __init__(self, token, index):
        # type: (str, str) -> None
        self.token, self.index = token, index
        self.tls = None  # type: Any
        self.api_port, self.refusal, self.open_paths = 0, 403, [""]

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
