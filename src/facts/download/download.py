# Fetches files as Ansible's get_url does, and stores none. It takes the Question of question.rs as JSON.
import base64
import hashlib
import json
import netrc
import os
import re
import ssl
import sys
import time
import zlib

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List, Optional

    from http_client import Client, Response, Trust, http_client, on_disk, unquote, urlsplit
    from service_dial import Fault, run_together, scaled

CHUNK = 1 << 16
ARCHITECTURES = r"amd64|arm64|x86_64|aarch64|ppc64le|s390x"


class PythonTrust(Trust):
    def context(self, mode):
        # type: (Any) -> ssl.SSLContext
        """Stricter than Go's: a chain must end at a root."""
        context = ssl.create_default_context()
        context.check_hostname = False
        context.verify_mode = mode
        return context


class Downloader(Client):
    user_agent = "ansible-httpget"

    def __init__(self, question):
        # type: (Dict[str, Any]) -> None
        trust = question["trust"]
        Client.__init__(self, question["proxy"], PythonTrust(trust, [], True), trust["verifies"])
        self.deadline = question["deadline"]
        self.algorithm = None  # type: Optional[str]
        self.digest = None  # type: Optional[str]
        self.listings = {}  # type: Dict[str, Optional[List[str]]]

    def is_exempt(self, host, port):
        # type: (str, int) -> bool
        """Python matches the ends of names. It knows no ranges, and makes no exception for loopback."""
        names = [name.strip().lstrip(".") for name in self.proxy["exempt"].lower().split(",")]
        ends = tuple("." + name for name in names if name)
        return names == ["*"] or ("." + host).endswith(ends) or (".%s:%d" % (host, port)).endswith(ends)

    def read(self, reply):
        # type: (http_client.HTTPResponse) -> Response
        if reply.status != 200 or not self.algorithm:
            return Response(reply, reply.read(CHUNK if "html" not in reply.getheader("content-type", "") else 1 << 20))
        digest, start, size = hashlib.new(self.algorithm), b"", 0
        # get_url undoes this encoding, also where a server only claims it for a .tar.gz.
        unzip = zlib.decompressobj(31) if reply.getheader("content-encoding") == "gzip" else None
        for chunk in iter(lambda: reply.read(CHUNK), b""):
            if time.time() > self.deadline:
                return Response(reply, start)
            start, size = start or chunk, size + len(chunk)
            digest.update(unzip.decompress(chunk) if unzip else chunk)
        if size < int(reply.getheader("content-length") or 0):
            raise Fault("closed", "after %d of %s bytes" % (size, reply.getheader("content-length")))
        self.digest = digest.hexdigest()
        return Response(reply, start)

    def ask(self, url, login, method="GET", algorithm=None, ranged=False):
        # type: (str, Optional[str], str, Optional[str], bool) -> Response
        """A busy server is asked again, as the installer would."""
        headers = {"Range": "bytes=0-1023"} if ranged else {}
        login = login or login_in_netrc(urlsplit(url).hostname or "")
        if login:
            headers["Authorization"] = "Basic " + base64.b64encode(login.encode("utf-8")).decode()
        self.algorithm, self.digest = algorithm, None
        return self.request(method, url, headers)

    def listing(self, folder, login):
        # type: (str, Optional[str]) -> Optional[List[str]]
        if folder not in self.listings:
            response = self.ask(folder, login)
            links = re.findall(r'''href=["']([^"'?#]+)''', response.body.decode("utf-8", "replace"), re.IGNORECASE)
            names = [unquote(link.rstrip("/").rpartition("/")[2]) for link in links]
            self.listings[folder] = names if response.status == 200 else None
        return self.listings[folder]

    def nearby(self, url, login):
        # type: (str, Optional[str]) -> Optional[Dict[str, Any]]
        """The step of the path that the server lacks, and the names there that differ in version or architecture."""
        while url.count("/") > 2:
            url, _, step = url.rpartition("/")
            names = self.listing(url + "/", login)
            if names is not None:
                alike = sorted(set(name for name in names if shape(name) == shape(unquote(step))))
                return None if unquote(step) in names else {"folder": url + "/", "wanted": step, "found": alike[-20:]}
        return None


def shape(name):
    # type: (str) -> str
    return re.sub(ARCHITECTURES + r"|v*\d+(\.\d+)+", "*", name)


def login_in_netrc(host):
    # type: (str) -> Optional[str]
    try:
        found = netrc.netrc().authenticators(host)
    except (EnvironmentError, netrc.NetrcParseError):
        return None
    return "%s:%s" % (found[0], found[2]) if found else None


def is_held(file, verifies):
    # type: (Dict[str, Any], bool) -> bool
    """get_url leaves alone a destination that has the right checksum."""
    path = os.path.expanduser(on_disk(file["destination"] or ""))
    if not file["checksum"] or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return False
    algorithm, _, wanted = file["checksum"].partition(":")
    digest = hashlib.new(algorithm)
    with open(path, "rb") as stream:
        for chunk in iter(lambda: stream.read(CHUNK * verifies), b""):
            digest.update(chunk)
    return not verifies or digest.hexdigest() == wanted


def attempt(question, work):
    # type: (Dict[str, Any], Callable[[Downloader], Dict[str, Any]]) -> Dict[str, Any]
    client = None
    try:
        client = question["idle"].pop() if question["idle"] else Downloader(question)
        return work(client)
    except Fault as fault:
        return dict(client.last_dial if client else {}, fault=fault.report())
    except (ValueError, zlib.error) as error:
        return {"fault": Fault("other", error).report()}


def try_way(question, file):
    # type: (Dict[str, Any], Dict[str, Any]) -> Dict[str, Any]
    def work(client):
        # type: (Downloader) -> Dict[str, Any]
        status = client.ask(file["url"], file["login"], "HEAD").status
        if status not in (200, 404):
            # Signed addresses and some servers refuse HEAD alone.
            status = client.ask(file["url"], file["login"], ranged=True).status
        return {"status": status, "peers": sorted(client.peers), "proxy": client.last_dial.get("proxy")}

    return attempt(question, work)


def try_file(question, file):
    # type: (Dict[str, Any], Dict[str, Any]) -> Dict[str, Any]
    def work(client):
        # type: (Downloader) -> Dict[str, Any]
        algorithm = file["checksum"].partition(":")[0] if file["checksum"] and question["checksums"] else None
        response = client.ask(file["url"], file["login"], algorithm=algorithm, ranged=not algorithm)
        outcome = {"status": response.status, "digest": client.digest}  # type: Dict[str, Any]
        outcome["proxy"] = client.last_dial.get("proxy")
        outcome["is_web_page"] = response.body.lstrip().lower().startswith((b"<!doctype html", b"<html"))
        outcome["is_encoded"] = response.headers.get("content-encoding") == "gzip"
        if response.status == 404:
            try:
                outcome["nearby"] = client.nearby(file["url"], file["login"])
            except Fault:
                outcome["nearby"] = None
        question["idle"].append(client)
        return outcome

    return attempt(question, work)


def main(question):
    # type: (Dict[str, Any]) -> None
    if not hasattr(ssl, "SSLContext"):
        sys.exit("this Python is too old to check a certificate")
    deadline, outcomes, held = time.time() + scaled(question["seconds"]), {}, []
    question.update(idle=[], deadline=deadline)

    def way_to(file):
        # type: (Dict[str, Any]) -> Callable[[], None]
        return lambda: outcomes.update({file["index"]: try_way(question, file)})

    if question["ways_only"]:
        held = [file["index"] for file in question["files"] if is_held(file, question["checksums"])]
        needed = [file for file in question["files"] if file["index"] not in held and not file["is_preloaded"]]
        first_of_server = dict((file["server"], file) for file in reversed(needed))
        run_together([way_to(file) for file in first_of_server.values()], deadline - time.time())
    else:
        for file in question["files"]:
            if time.time() < deadline:
                outcomes[file["index"]] = try_file(question, file)
    print(json.dumps({"now": int(time.time()), "held": held, "outcomes": dict(outcomes)}))
    sys.stdout.flush()
    # Threads that are still waiting must not disturb the exit.
    os._exit(0)
