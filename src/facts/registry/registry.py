# Asks a registry for manifests by the ways that the node's runtime would try. Layers are asked for, and not fetched.
# A login goes only to a server that the runtime would accept, and is never printed.
import base64
import hashlib
import json
import os
import re
import sys
import time

if sys.version_info[0] >= 3:
    from urllib.parse import urlencode, urlsplit
else:
    from urllib import urlencode

    from urlparse import urlsplit

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional, Tuple

    from http_client import Client, Response, Trust, in_network
    from service_dial import Fault, resolve, run_together, scaled

MANIFESTS = ", ".join(
    [
        "application/vnd.docker.distribution.manifest.v2+json",
        "application/vnd.docker.distribution.manifest.list.v2+json",
        "application/vnd.oci.image.manifest.v1+json",
        "application/vnd.oci.image.index.v1+json",
    ]
)
SILENCE = ("unresolved", "refused", "timeout", "no-route")
ANY_IMAGE = {"repositories": ["pause"], "reference": "latest"}
IMAGES_PER_CONNECTION, MOST_CONNECTIONS = 25, 4


def document(body):
    # type: (bytes) -> Dict[str, Any]
    try:
        value = json.loads(body.decode("utf-8"))
    except ValueError:
        value = None
    return value if isinstance(value, dict) else {}


def stored_login(authority, paths):
    # type: (str, List[str]) -> Dict[str, str]
    """What `docker login` left. It has no `basic` when a helper program holds the password."""
    names = [authority] + ["index.docker.io"] * (authority == "registry-1.docker.io")

    def is_meant(name):
        # type: (str) -> bool
        return name.split("://")[-1].split("/")[0] in names

    for path in paths:
        try:
            with open(path, "rb") as file:
                config = document(file.read())
            for name, entry in (config.get("auths") or {}).items():
                if is_meant(name):
                    pair = "%s:%s" % (entry.get("username", ""), entry.get("password", ""))
                    basic = entry.get("auth") or (
                        base64.b64encode(pair.encode("utf-8")).decode() if pair != ":" else ""
                    )
                    return {"origin": path, "basic": "" if entry.get("identitytoken") else basic}
            if any(is_meant(name) for name in config.get("credHelpers") or {}):
                return {"origin": path}
        except (EnvironmentError, AttributeError, TypeError):
            continue
    return {}


def decoded(basic):
    # type: (str) -> bytes
    try:
        return base64.b64decode(basic)
    except (TypeError, ValueError):
        raise Fault("login")


def best_challenge(lines):
    # type: (List[str]) -> Dict[str, str]
    """Runtimes take Bearer before Basic, in whatever order they come, and know no other."""
    for scheme in ("bearer", "basic"):
        for line in lines:
            if line.lower().split()[:1] == [scheme]:
                pairs = re.findall(r'(\w+)=(?:"([^"]*)"|([^\s,]+))', line)
                return dict([(name.lower(), quoted or bare) for name, quoted, bare in pairs], scheme=scheme)
    return {}


def reason_in(response):
    # type: (Response) -> str
    errors = document(response.body).get("errors") or [{}]
    said = errors[0].get("message", "") if isinstance(errors, list) and isinstance(errors[0], dict) else ""
    return Fault("", ("HTTP %d %s" % (response.status, said)).strip()).detail


class Session(object):
    def __init__(self, request, endpoint, trust, verifies, scheme):
        # type: (Dict[str, Any], Dict[str, Any], Trust, bool, str) -> None
        self.request, self.endpoint, self.scheme = request, endpoint, scheme
        self.client = Client(request["proxy"], trust, verifies)
        self.base = "%s://%s%s/" % (scheme, endpoint["authority"], endpoint["path"])
        self.login = endpoint["login"] or stored_login(endpoint["authority"], request["login_files"])
        self.challenge = {}  # type: Dict[str, str]
        self.authorizations = {}  # type: Dict[str, Optional[str]]
        self.blobs = {}  # type: Dict[Tuple[str, str], bool]

    def copy(self):
        # type: () -> Session
        copy = Session(self.request, self.endpoint, self.client.trust, self.client.verifies, self.scheme)
        copy.login, copy.blobs = self.login, self.blobs
        copy.challenge = dict(self.challenge, scope="") if self.challenge else {}
        return copy

    def authorization(self, repository, challenge):
        # type: (str, Dict[str, str]) -> Optional[str]
        basic = self.login.get("basic")
        if challenge["scheme"] != "bearer":
            return "Basic " + basic if basic else None
        # Behind a mirror's path, only the challenge knows the repository's whole name.
        own = ["repository:%s:pull" % repository] if repository else []
        scopes, realm = sorted(set(challenge.get("scope", "").split() + own)), challenge.get("realm", "")
        service = [("service", challenge["service"])] if challenge.get("service") else []
        response = None
        if basic and self.request["runtime"] == "containerd":
            user, _, password = decoded(basic).partition(b":")
            form = [("grant_type", "password"), ("client_id", "containerd-client"), ("scope", " ".join(scopes))]
            body = urlencode(form + service) + "&" + urlencode([("username", user), ("password", password)])
            response = self.client.request("POST", realm, {"Content-Type": "application/x-www-form-urlencoded"}, body)
        if response is None or response.status in (400, 401, 404, 405):
            url = realm + ("&" if "?" in realm else "?") + urlencode(service + [("scope", scope) for scope in scopes])
            response = self.client.request("GET", url, {"Authorization": "Basic " + basic} if basic else {})
        if response.status in (400, 401, 403):
            return None
        grant = document(response.body)
        if not grant.get("token") and not grant.get("access_token"):
            raise Fault("no-grant", response.status)
        return "Bearer %s" % (grant.get("token") or grant["access_token"])

    def get(self, repository="", resource="", method="GET", more=None):
        # type: (str, str, str, Optional[Dict[str, str]]) -> Response
        url = self.base + (repository + "/" if repository else "") + resource
        if repository and self.endpoint["namespace"]:
            url += "?" + urlencode([("ns", self.endpoint["namespace"])])
        headers = dict(self.endpoint["headers"], Accept=MANIFESTS, **(more or {}))

        def ask():
            # type: () -> Response
            if self.authorizations.get(repository):
                headers["Authorization"] = self.authorizations[repository]
            return self.client.request(method, url, headers)

        if self.challenge and repository not in self.authorizations:
            self.authorizations[repository] = self.authorization(repository, dict(self.challenge, scope=""))
        response = ask()
        challenge = best_challenge(response.challenges) if response.status == 401 else {}
        is_news = not self.challenge or challenge.get("scope", "") not in ("", "repository:%s:pull" % repository)
        # A login that was refused is not sent again: the account may lock.
        if challenge and is_news and self.authorizations.get(repository, True):
            self.challenge = challenge
            self.authorizations[repository] = self.authorization(repository, challenge)
            return ask() if self.authorizations[repository] else response
        return response

    def ping(self):
        # type: () -> None
        response = self.get()
        if response.status == 200 and response.body.lstrip().startswith(b"<"):
            raise Fault("web-page")
        if response.status in (200, 401) and self.challenge.get("scheme") == "bearer":
            # Many token services grant nothing without a repository, so only a refused login counts here.
            if self.login.get("basic") and not self.authorizations.get(""):
                raise Fault("login")
        elif response.status != 200:
            # Some fronts guard or lack /v2/ itself, and serve images all the same.
            known = self.request["images"] + [self.request["first_listed"], self.request["pause"], ANY_IMAGE]
            image = next(image for image in known if image)
            other = self.get(image["repositories"][0], "manifests/" + image["reference"])
            if other.status not in (200, 412) and not (other.status == 404 and b"_UNKNOWN" in other.body):
                raise Fault("login") if response.status == 401 else Fault("status", response.status)

    def fingerprint(self):
        # type: () -> str
        """Equal on nodes to which the registry will give equal answers. Each node's loopback is another server."""
        # Blobs may lie on another server, which the way to one image shows.
        sample = [""]
        if self.request["first_listed"]:
            look_up(self, [self.request["first_listed"]], sample, time.time() + scaled(self.request["seconds"]) / 2.0)
        peers = sorted(self.client.peers)
        is_local = any(in_network(peer, "127.0.0.0/8") or peer == "::1" for peer in peers)
        digest = hashlib.sha256(
            json.dumps([self.request["salt"], self.scheme, peers, self.login.get("basic"), sample[0][:7]]).encode()
        )
        digest.update(os.urandom(16) if is_local else b"")
        for certificate, _ in self.client.trust.clients[:1]:
            with open(certificate, "rb") as file:
                digest.update(file.read())
        return digest.hexdigest()[:32]

    def holds(self, repository, blob):
        # type: (str, Dict[str, Any]) -> bool
        key, resource = (repository, blob["digest"]), "blobs/" + blob["digest"]
        if key not in self.blobs:
            status = self.get(repository, resource, "HEAD").status
            if status != 200:
                # A signed address of an object store may be good for GET alone.
                status = self.get(repository, resource, more={"Range": "bytes=0-0"}).status
            if status not in (200, 206, 404, 416):
                raise Fault("status", status)
            self.blobs[key] = status != 404
        return self.blobs[key]

    def inspect(self, repository, reference, depth=0):
        # type: (str, str, int) -> str
        """`ok`, `missing`, `denied`, `incomplete`, `hollow`, `platforms LIST`, `refused WHY` or `unknown WHY`."""
        wanted = self.request["platform"]
        response = self.get(repository, "manifests/" + reference)
        manifest = document(response.body)
        if response.status == 200 and "manifests" in manifest and depth < 3:
            entries = manifest["manifests"] or []
            for entry in entries:
                if platform_of(entry.get("platform") or {}) in (wanted, ""):
                    return self.inspect(repository, entry["digest"], depth + 1)
            platforms = set(platform_of(entry["platform"]) for entry in entries) - set(["unknown/unknown"])
            return "platforms " + ", ".join(sorted(platforms))
        if response.status == 200 and "config" in manifest:
            parts = [manifest["config"]] * bool(depth) + list(manifest.get("layers") or [])
            if not all(self.holds(repository, part) for part in parts if not part.get("urls")):
                return "hollow"
            if depth:
                return "ok"
            response, depth = self.get(repository, "blobs/" + manifest["config"]["digest"]), 1
            manifest = document(response.body)
        if response.status == 200 and "architecture" in manifest:
            return "ok" if platform_of(manifest) in (wanted, "") else "platforms " + platform_of(manifest)
        if response.status == 404:
            return "incomplete" if depth else "missing"
        if response.status in (401, 403):
            # Harbor says 401 of a project that does not exist.
            return "missing" if re.search(r"project \S+ not found", reason_in(response)) else "denied"
        if 400 <= response.status < 500 and response.status not in (408, 429):
            return "refused " + reason_in(response)
        return "unknown " + ("it is no image" if response.status == 200 else "HTTP %d" % response.status)


def platform_of(description):
    # type: (Dict[str, Any]) -> str
    architecture = description.get("architecture") or ""
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}.get(architecture, architecture)
    return re.sub(r"[^\w/.-]", "", "%s/%s" % (description.get("os") or "linux", architecture)) if architecture else ""


def speaks(request, endpoint, trust, scheme):
    # type: (Dict[str, Any], Dict[str, Any], Trust, str) -> bool
    """Whether a registry answers with a scheme that the runtime would not use. Nothing secret is sent."""
    try:
        url = "%s://%s%s/" % (scheme, endpoint["authority"], endpoint["path"])
        return Client(request["proxy"], trust, False).get_once(url, {}).status in (200, 401)
    except (Fault, ValueError):
        return False


def connect(request, endpoint, attempt):
    # type: (Dict[str, Any], Dict[str, Any], Dict[str, Any]) -> Session
    schemes, verifies = endpoint["schemes"], endpoint["trust"]["verifies"]
    place = urlsplit("//" + endpoint["authority"])
    if endpoint["insecure_networks"]:
        try:
            addresses = resolve(place.hostname or "")
        except Fault:
            addresses = []  # A proxy may know the name.
        if any(in_network(one, network) for one in addresses for network in endpoint["insecure_networks"]):
            schemes, verifies = ["https", "http"], False
    trust = Trust(endpoint["trust"], request["store"], request["common_name_counts"])
    attempt.update(files=trust.files, verified=verifies)
    if verifies or request["runtime"] != "docker":
        trust.ensure_usable_by(request["runtime"])
    for scheme in schemes:
        session = Session(request, endpoint, trust, verifies, scheme)
        attempt.update(
            scheme=scheme, login=session.login.get("origin"), login_is_readable=bool(session.login.get("basic"))
        )
        try:
            session.ping()
            attempt.update(challenge=session.challenge.get("scheme"), proxy=session.client.last_dial.get("proxy"))
            attempt.update(fingerprint=session.fingerprint())
            return session
        except Fault as fault:
            attempt.update(session.client.last_dial)
            other = "http" if scheme == "https" else "https"
            may_speak_other = fault.kind in ("handshake", "closed", "status", "proxy-refuses") or (
                fault.kind in SILENCE[1:] and not place.port
            )
            if session.challenge or not may_speak_other:
                raise
            if other not in schemes and speaks(request, endpoint, trust, other):
                raise Fault("speaks-" + other)
            if scheme == schemes[-1] or (fault.kind == "status" and not speaks(request, endpoint, trust, other)):
                raise
    raise Fault("bad-address")


def look_up(session, images, states, deadline):
    # type: (Session, List[Dict[str, Any]], List[str], float) -> None
    """Improves `states`. Where an image may have several names or sources, the first one explains its absence."""
    pending = [index for index in reversed(range(len(images))) if states[index] != "ok"]

    def work():
        # type: () -> None
        own = spare.pop() if spare else session.copy()
        while time.time() < deadline:
            try:
                index = pending.pop()
            except IndexError:
                return
            state = states[index]
            for repository in images[index]["repositories"]:
                try:
                    found = own.inspect(repository, images[index]["reference"])
                except Fault as fault:
                    found = "unknown %s at %s" % (fault.kind, own.client.last_dial.get("url"))
                except (KeyError, TypeError, AttributeError, ValueError):
                    found = "unknown its manifest is malformed"
                if not state or found.split()[0] in ("ok", "platforms", "incomplete", "hollow", "refused"):
                    state = found
                if state == "ok":
                    break
            states[index] = state

    spare = [session]
    run_together([work] * min(MOST_CONNECTIONS, 1 + len(pending) // IMAGES_PER_CONNECTION), deadline - time.time())
