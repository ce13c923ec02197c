# HTTP as a container runtime speaks it: with its proxy, its authorities and Go's rules for both.
# It takes Proxy and Trust of request.rs as JSON. NO_PROXY is matched here, since a redirect can lead anywhere.
import base64
import binascii
import errno
import os
import socket
import ssl
import sys

if sys.version_info[0] >= 3:
    import http.client as http_client
    from urllib.parse import unquote, urljoin, urlsplit
else:
    from urllib import unquote

    import httplib as http_client
    from urlparse import urljoin, urlsplit

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Set

    from service_dial import Fault, dial, packed, resolve, scaled, socket_fault, with_retries

BUNDLES = [
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
    "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
]
PARTIAL_CHAIN = 0x80000
LARGEST_BODY = 4 << 20


def in_network(address, network):
    # type: (str, str) -> bool
    base, _, length = network.partition("/")
    one, other = packed(address), packed(base)
    if not one or not other or len(one) != len(other) or not (length or "0").isdigit():
        return False
    spare = max(0, 8 * len(one) - int(length or 128))
    return int(binascii.hexlify(one), 16) >> spare == int(binascii.hexlify(other), 16) >> spare


def bypasses_proxy(host, port, no_proxy):
    # type: (str, int, str) -> bool
    for entry in ["127.0.0.0/8", "::1", "localhost"] + no_proxy.lower().split(","):
        name = entry.strip()
        if name.endswith(":%d" % port) and not packed(name):
            name = name.rpartition(":")[0].strip("[]")
        domain = name[1:] if name.startswith("*.") else name
        below = domain if domain.startswith(".") else "." + domain
        if name == "*" or in_network(host, name) or (name and not packed(host) and ("." + host).endswith(below)):
            if host != below[1:] or domain == host:
                return True
    return False


def is_named(certificate, host, common_name_counts):
    # type: (Any, str, bool) -> bool
    names = list(certificate.get("subjectAltName", ()))
    if packed(host):
        return any(kind == "IP Address" and packed(name.strip()) == packed(host) for kind, name in names)
    if not names and common_name_counts:
        names = [("DNS", value) for part in certificate["subject"] for key, value in part if key == "commonName"]
    return any(kind == "DNS" and name.lower() in (host, "*." + host.partition(".")[2]) for kind, name in names)


def on_disk(path):
    # type: (str) -> bytes
    """Before 3.7, Python takes file names for ASCII in the C locale."""
    return path.encode("utf-8")


def shown(path):
    # type: (bytes) -> str
    return path.decode("utf-8", "replace")


def files_in(folder):
    # type: (bytes) -> List[bytes]
    try:
        return [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except EnvironmentError as error:
        if error.errno == errno.EACCES:
            raise Fault("unreadable", shown(folder))
        return []


class Trust(object):
    """The system's authorities are slow to load, so they are only added when the named ones do not do."""

    def __init__(self, named, store, common_name_counts):
        # type: (Dict[str, Any], List[str], bool) -> None
        self.common_name_counts = common_name_counts
        files = [path for folder in named["folders"] for path in files_in(on_disk(folder))]
        self.files = [shown(path) for path in files]
        self.clients = [(on_disk(certificate), on_disk(key)) for certificate, key in named["clients"]]
        self.clients += [(path, path[: -len("cert")] + b"key") for path in files if path.endswith(b".cert")]
        own = [on_disk(path) for path in named["authorities"]] + [path for path in files if path.endswith(b".crt")]
        for path in own + [path for pair in self.clients for path in pair]:
            if not os.access(path, os.R_OK):
                raise Fault("unreadable" if os.path.exists(path) else "absent-file", shown(path))
        self.own = own
        self.stray_keys = [path for path in files if path.endswith(b".key") and path[:-3] + b"cert" not in files]
        bundle = [path for path in BUNDLES if os.path.exists(path)][:1]
        self.untried = [own, [on_disk(path) for path in bundle + store], [b"/etc/ssl/certs", b"/etc/pki/tls/certs"]]
        self.strict, self.lax = self.context(ssl.CERT_REQUIRED), self.context(ssl.CERT_NONE)
        self.widen()

    def context(self, mode):
        # type: (Any) -> ssl.SSLContext
        context = ssl.SSLContext(getattr(ssl, "PROTOCOL_TLS_CLIENT", ssl.PROTOCOL_SSLv23))
        context.check_hostname = False
        context.verify_mode = mode
        try:
            # Go takes short keys, and ends a chain at any certificate that it was given.
            context.verify_flags = context.verify_flags | PARTIAL_CHAIN  # type: ignore[assignment]
            context.set_ciphers("DEFAULT:@SECLEVEL=1")
        except (EnvironmentError, AttributeError):
            pass
        # Each pair must load, and the first is the one that is shown.
        for certificate, key in reversed(self.clients):
            try:
                context.load_cert_chain(certificate, key, lambda: "")
            except EnvironmentError:
                raise Fault("bad-client-pair", shown(certificate))
        return context

    def ensure_usable_by(self, runtime):
        # type: (str) -> None
        for path in self.stray_keys if runtime == "docker" else []:
            raise Fault("stray-key", shown(path))
        for path in self.own if runtime == "containerd" else []:
            with open(path, "rb") as file:
                if b"-----BEGIN CERTIFICATE-----" not in file.read():
                    raise Fault("bad-authority", shown(path))

    def widen(self):
        # type: () -> bool
        while self.untried:
            places = self.untried.pop(0)
            for path in [path for place in places for path in files_in(place) or [place]]:
                try:
                    self.strict.load_verify_locations(path)
                except EnvironmentError:
                    continue
            if places:
                return True
        return False


class Response(object):
    def __init__(self, reply, body):
        # type: (http_client.HTTPResponse, bytes) -> None
        self.status, self.body = reply.status, body
        self.headers = dict((name.lower(), value) for name, value in reply.getheaders())
        # One for each line. Python 2 has joined them already, and keeps the lines apart only here.
        message = reply.msg  # type: Any
        lines = message.get_all if hasattr(message, "get_all") else message.getheaders
        self.challenges = lines("www-authenticate") or []  # type: List[str]


class Client(object):
    """Keeps one connection open to each server. `last_dial` tells of the last one that was opened."""

    method, user_agent = "GET", "gapcheck"
    body = None  # type: Optional[str]

    def __init__(self, proxy, trust, verifies):
        # type: (Dict[str, Any], Trust, bool) -> None
        self.proxy, self.trust, self.verifies = proxy, trust, verifies
        self.connections = {}  # type: Dict[str, http_client.HTTPConnection]
        self.last_dial = {}  # type: Dict[str, str]
        self.peers = set()  # type: Set[str]

    def is_exempt(self, host, port):
        # type: (str, int) -> bool
        return bypasses_proxy(host, port, self.proxy["exempt"])

    def read(self, reply):
        # type: (http_client.HTTPResponse) -> Response
        return Response(reply, reply.read(LARGEST_BODY))

    def request(self, method, url, headers, body=None):
        # type: (str, str, Dict[str, str], Optional[str]) -> Response
        self.method, self.body = method, body
        return with_retries(lambda: self.get(url, headers))  # type: ignore[no-any-return]

    def get(self, url, headers):
        # type: (str, Dict[str, str]) -> Response
        for _ in range(6):
            try:
                response = self.get_once(url, headers)
                if response.status not in (301, 302, 303, 307, 308) or "location" not in response.headers:
                    break
                previous, url = url, urljoin(url, response.headers["location"])
            except ValueError:
                raise Fault("bad-address")
            if urlsplit(url)[:2] != urlsplit(previous)[:2]:
                headers = {"Accept": headers.get("Accept", "*/*")}
        return response

    def get_once(self, url, headers):
        # type: (str, Dict[str, str]) -> Response
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise Fault("bad-address")
        host, port = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
        authority = parts.netloc.rpartition("@")[2]
        origin, target = parts.scheme + "://" + authority, parts.path + "?" * bool(parts.query) + parts.query
        proxy = self.proxy[parts.scheme]
        if proxy and self.is_exempt(host, port):
            proxy = None
        headers = dict(headers, Host=authority)
        headers["User-Agent"] = self.user_agent
        if proxy and parts.scheme == "http":
            target = origin + target
            headers.update(proxy_login(proxy))
        connection = self.connections.pop(origin, None)
        is_reused = connection is not None
        try:
            if connection is None:
                self.last_dial = {"url": origin}
                connection = http_client.HTTPConnection(host, port)
                connection.sock = (
                    self.secure(host, port, proxy) if parts.scheme == "https" else self.open(host, port, proxy)
                )
                connection.sock.settimeout(scaled(20))
            connection.request(self.method, target, self.body, headers)
            reply = connection.getresponse()
            response = self.read(reply)
        except (EnvironmentError, http_client.HTTPException) as error:
            if is_reused and "timed out" not in str(error):
                return self.get_once(url, headers)
            raise transport_fault(error)
        if connection.sock and reply.isclosed():
            self.connections[origin] = connection
        return response

    def open(self, host, port, proxy):
        # type: (str, int, Optional[str]) -> socket.socket
        if proxy:
            parts = urlsplit(proxy)
            host, port = parts.hostname or "", parts.port or 80
            # Not `netloc`, which a "/" in the password would end.
            self.last_dial["proxy"] = proxy.rpartition("@")[2].split("://")[-1].split("/")[0]
            if parts.scheme != "http":
                raise Fault("proxy-kind", parts.scheme)
        link = dial(resolve(host), port)
        self.peers.add(link.getpeername()[0])
        return link

    def handshake(self, context, host, port, proxy):
        # type: (ssl.SSLContext, str, int, Optional[str]) -> ssl.SSLSocket
        link = self.open(host, port, proxy)
        if proxy:
            tunnel(link, ("[%s]:%d" if ":" in host else "%s:%d") % (host, port), proxy)
        secured = context.wrap_socket(link, server_hostname=None if packed(host) else host)
        self.last_dial["certificate"] = binascii.hexlify(secured.getpeercert(True) or b"").decode()
        return secured

    def secure(self, host, port, proxy):
        # type: (str, int, Optional[str]) -> ssl.SSLSocket
        if not self.verifies:
            return self.handshake(self.trust.lax, host, port, proxy)
        while True:
            try:
                link = self.handshake(self.trust.strict, host, port, proxy)
                break
            except ssl.SSLError as error:
                if "certificate verify failed" not in str(error):
                    raise
                if not self.trust.widen():
                    self.handshake(self.trust.lax, host, port, proxy).close()
                    raise Fault("untrusted", getattr(error, "verify_message", ""))
        if not is_named(link.getpeercert(), host, self.trust.common_name_counts):
            raise Fault("misnamed")
        return link


def transport_fault(error):
    # type: (Exception) -> Fault
    text = str(error).lower()
    if isinstance(error, ssl.SSLError) and "timed out" not in text and "eof" not in text:
        wants_certificate = "alert" in text and ("certificate" in text or "unknown ca" in text)
        return Fault("client-certificate" if wants_certificate else "handshake", getattr(error, "reason", ""))
    return socket_fault(error)


def proxy_login(proxy):
    # type: (str) -> Dict[str, str]
    login = urlsplit(proxy).netloc.rpartition("@")[0]
    encoded = base64.b64encode(unquote(login).encode("utf-8")).decode()
    return {"Proxy-Authorization": "Basic " + encoded} if login else {}


def tunnel(link, authority, proxy):
    # type: (socket.socket, str, str) -> None
    lines = ["CONNECT %s HTTP/1.1" % authority, "Host: " + authority]
    lines += ["%s: %s" % header for header in proxy_login(proxy).items()]
    link.sendall("\r\n".join(lines + ["", ""]).encode("utf-8"))
    head = b""
    while b"\r\n\r\n" not in head and len(head) < 65536:
        more = link.recv(4096)
        if not more:
            break
        head += more
    if head.split()[1:2] != [b"200"]:
        raise Fault("proxy-refuses", head.split(b"\r")[0].partition(b" ")[2].decode("latin-1"))
