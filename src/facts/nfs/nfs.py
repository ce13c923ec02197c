# Asks an NFS server about one path, as mount.nfs would: version 4 first, then version 3.
# It never sends MNT, so the server records no mount.
import binascii
import json
import os
import socket
import struct
import time

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Set, Tuple

    from service_dial import Fault, dial, packed, resolve, resolve_all, socket_fault

PORTMAPPER, NFS, MOUNT = 100000, 100003, 100005
ACCESS, GETATTR, LOOKUP, PUTROOTFH = 3, 9, 15, 24
EXCHANGE_ID, CREATE_SESSION, DESTROY_SESSION, SEQUENCE, DESTROY_CLIENTID = 42, 43, 44, 53, 57
TRY_LATER, MINOR_VERSION_MISMATCH = 10008, 10021
MAY_MODIFY, TYPE_ATTRIBUTE, DIRECTORY = 4, 2, 2
LARGEST_REPLY = 4 << 20


def words(*numbers):
    # type: (*int) -> bytes
    return struct.pack(">%dI" % len(numbers), *numbers)


def opaque(data):
    # type: (bytes) -> bytes
    return words(len(data)) + data + b"\0" * (-len(data) % 4)


class Reply(object):
    def __init__(self, data):
        # type: (bytes) -> None
        self.data, self.at = data, 0

    def take(self, size):
        # type: (int) -> bytes
        start, self.at = self.at, self.at + size + -size % 4
        if self.at > len(self.data):
            raise Fault("not-rpc", "the reply ends early")
        return self.data[start : start + size]

    def word(self):
        # type: () -> int
        return int(struct.unpack(">I", self.take(4))[0])

    def text(self):
        # type: () -> str
        return self.take(self.word()).decode("utf-8", "replace")


def bind_reserved_port(link):
    # type: (socket.socket) -> None
    """The kernel's client comes from one of these ports, and by default a server refuses any other."""
    if os.geteuid() == 0:
        for step in range(359):
            try:
                return link.bind(("", 665 + (os.getpid() + step) % 359))
            except EnvironmentError:
                continue


class Service(object):
    def __init__(self, addresses, port, program):
        # type: (List[str], int, int) -> None
        self.link = dial(addresses, port, None if program == PORTMAPPER else bind_reserved_port)
        self.program = program

    def receive(self, size):
        # type: (int) -> bytes
        data = b""
        while len(data) < size:
            more = self.link.recv(size - len(data))
            if not more:
                raise Fault("closed")
            data += more
        return data

    def call(self, version, procedure, arguments=b""):
        # type: (int, int, bytes) -> Reply
        as_root = words(1) + opaque(words(0) + opaque(b"gapcheck") + words(0, 0, 0))
        serial = os.urandom(4)
        message = serial + words(0, 2, self.program, version, procedure) + as_root + words(0, 0) + arguments
        data, last = b"", 0
        try:
            self.link.sendall(words(1 << 31 | len(message)) + message)
            while not last:
                last, size = divmod(Reply(self.receive(4)).word(), 1 << 31)
                if len(data) + size > LARGEST_REPLY:
                    raise Fault("not-rpc")
                data += self.receive(size)
        except EnvironmentError as error:
            raise socket_fault(error)
        reply = Reply(data)
        if reply.take(4) != serial or reply.word() != 1:
            raise Fault("not-rpc")
        if reply.word() != 0:
            raise Fault("denied")
        reply.word()
        reply.text()
        outcome = reply.word()
        if outcome != 0:
            raise Fault("not-offered" if outcome in (1, 2) else "not-rpc")
        return reply

    def compound(self, minor, operations):
        # type: (int, List[bytes]) -> Tuple[int, int, Reply]
        """The status of the last operation tried, how many were tried, and their results."""
        reply = self.call(4, 1, opaque(b"") + words(minor, len(operations)) + b"".join(operations))
        status = reply.word()
        reply.text()
        return status, reply.word(), reply


def walk(server, folders, minor=0, sequence=None):
    # type: (Service, List[bytes], int, Optional[bytes]) -> Dict[str, Any]
    opening = [sequence] if sequence else []
    steps = [words(PUTROOTFH)] + [words(LOOKUP) + opaque(folder) for folder in folders]
    questions = [words(ACCESS, MAY_MODIFY), words(GETATTR, 1, TYPE_ATTRIBUTE)]
    status, tried, reply = server.compound(minor, opening + steps + questions)
    seen = {"status": status, "depth": min(max(tried - len(opening) - 2, 0), len(folders))}  # type: Dict[str, Any]
    if status == 0:
        reply.take(44 * len(opening) + 8 * len(steps) + 12)
        seen["writable"] = bool(reply.word() & MAY_MODIFY)
        reply.take(8)
        reply.take(4 * reply.word() + 4)
        seen["folder"] = reply.word() == DIRECTORY
    return seen


def walk_in_session(server, folders, minor):
    # type: (Service, List[bytes], int) -> Dict[str, Any]
    """From 4.1 on, every request needs a client and a session. Both are destroyed again."""
    owner = os.urandom(8) + opaque(b"gapcheck-" + binascii.hexlify(os.urandom(8)))
    status, _, reply = server.compound(minor, [words(EXCHANGE_ID) + owner + words(0, 0, 0)])
    if status != 0:
        return {"status": status, "depth": 0}
    reply.take(8)
    client, serial = reply.take(8), reply.take(4)
    try:
        channel = words(0, 65536, 65536, 4096, max(16, len(folders) + 4), 1, 0)
        request = words(CREATE_SESSION) + client + serial + words(0) + channel + channel + words(1 << 30, 1, 0)
        status, _, reply = server.compound(minor, [request])
        if status != 0:
            return {"status": status, "depth": 0}
        reply.take(8)
        session = reply.take(16)
        try:
            return walk(server, folders, minor, words(SEQUENCE) + session + words(1, 0, 0, 0))
        finally:
            server.compound(minor, [words(DESTROY_SESSION) + session])
    finally:
        server.compound(minor, [words(DESTROY_CLIENTID) + client])


def ask_version_4(addresses, path, seen):
    # type: (List[str], str, Dict[str, Any]) -> None
    server = Service(addresses, 2049, NFS)
    seen["client"] = server.link.getsockname()[0]
    folders = [folder for folder in path.encode("utf-8").split(b"/") if folder]
    minor = 0
    for _ in range(6):
        seen["lookup"] = walk_in_session(server, folders, minor) if minor else walk(server, folders)
        if seen["lookup"]["status"] == MINOR_VERSION_MISMATCH and minor < 2:
            minor += 1
        elif seen["lookup"]["status"] == TRY_LATER:
            time.sleep(0.5)
        else:
            break


def ask_version_3(addresses, path, seen):
    # type: (List[str], str, Dict[str, Any]) -> None
    seen["step"] = {"service": "portmapper", "port": 111}
    portmapper = Service(addresses, 111, PORTMAPPER)
    seen["client"] = portmapper.link.getsockname()[0]

    def locate(name, program):
        # type: (str, int) -> Service
        port = portmapper.call(2, 3, words(program, 3, socket.IPPROTO_TCP, 0)).word() & 0xFFFF
        seen["step"] = {"service": name, "port": port}
        if not port:
            raise Fault("not-offered")
        return Service([portmapper.link.getpeername()[0]], port, program)

    locate("nfsd", NFS).call(3, 0)
    reply = locate("mountd", MOUNT).call(3, 5)
    exports = []
    names = set()  # type: Set[str]
    while reply.word():
        folder, clients = reply.text(), []
        while reply.word():
            clients.append(reply.text())
        exports.append({"path": folder, "clients": clients})
        if path.startswith(folder.rstrip("/")):
            names.update(name for name in clients if not packed(name) and not set(name) & set("*?[@/("))
    seen["exports"] = exports
    if seen.get("lookup", {}).get("status") != 0:
        seen["addresses"] = resolve_all(sorted(names)[:64])


def main(arguments):
    # type: (Dict[str, str]) -> None
    seen = {}  # type: Dict[str, Any]
    try:
        addresses = resolve(arguments["server"])
        for key, ask in (("version_4_fault", ask_version_4), ("version_3_fault", ask_version_3)):
            try:
                if not seen.get("lookup", {}).get("writable"):
                    ask(addresses, arguments["path"], seen)
            except Fault as fault:
                seen[key] = fault.report()
    except Fault as fault:
        seen["version_4_fault"] = fault.report()
    print(json.dumps(seen))
