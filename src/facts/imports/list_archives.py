# Lists the members of image archives, with those fields of their documents that say what belongs to which image.
import json
import os
import posixpath
import subprocess
import tarfile
import time
import zlib

MYPY = False
if MYPY:
    from typing import Any, Dict, List, Optional

# An image's configuration also has its environment, which may hold secrets.
KEPT = ("manifests", "config", "layers", "digest", "size", "platform", "urls", "architecture", "os", "annotations")
KEPT_OF_DOCKER = ("Config", "RepoTags", "Layers")
NAMES = ("io.containerd.image.name", "org.opencontainers.image.ref.name")
LARGEST_DOCUMENT = 4 << 20
MOST_MEMBERS = 10000
UNPACKERS = {b"\x28\xb5\x2f\xfd": ["zstd", "-dcq", "--long=31"], b"\x04\x22\x4d\x18": ["lz4", "-dcq"]}


class Unread(Exception):
    pass


def reduced(value):
    # type: (Any) -> Any
    if isinstance(value, list):
        return [reduced(item) for item in value]
    if isinstance(value, dict):
        return dict((key, reduced(item)) for key, item in value.items() if key in KEPT + KEPT_OF_DOCKER + NAMES)
    return value


def document(archive, member):
    # type: (tarfile.TarFile, tarfile.TarInfo) -> Optional[str]
    content = archive.extractfile(member) if member.size <= LARGEST_DOCUMENT else None
    start = content.read(1) if content else b""
    if not content or start not in (b"{", b"["):
        return None
    rest = content.read()
    try:
        return json.dumps(reduced(json.loads((start + rest).decode("utf-8"))), separators=(",", ":"))
    except ValueError:
        return None


def members_of(archive, deadline):
    # type: (tarfile.TarFile, float) -> Dict[str, Any]
    members = {}  # type: Dict[str, Any]
    for member in archive:
        if time.time() > deadline or len(members) > MOST_MEMBERS:
            raise Unread("it is too large to be listed in time")
        name = posixpath.normpath(member.name).lstrip("/")
        if member.issym() or member.islnk():
            folder = posixpath.dirname(name) if member.issym() else ""
            members[name] = {"link": posixpath.normpath(posixpath.join(folder, member.linkname))}
        elif member.isfile():
            members[name] = {"size": member.size, "text": document(archive, member)}
    return members


def through_program(command, path, deadline):
    # type: (List[str], str, float) -> Dict[str, Any]
    with open(os.devnull, "wb") as nowhere:
        try:
            unpacker = subprocess.Popen(command + [path], stdout=subprocess.PIPE, stderr=nowhere)
        except OSError:
            raise Unread("the node has no " + command[0])
    assert unpacker.stdout
    try:
        members = members_of(tarfile.open(fileobj=unpacker.stdout, mode="r|"), deadline)
        while unpacker.stdout.read(1 << 16):
            pass
    finally:
        unpacker.stdout.close()
        code = unpacker.wait()
    if code:
        raise EOFError(command[0] + " cannot unpack it")
    return members


def listed(path, deadline):
    # type: (str, float) -> Dict[str, Any]
    try:
        with open(path, "rb") as start:
            command = UNPACKERS.get(start.read(4))
    except EnvironmentError as error:
        return {"unread": os.strerror(error.errno or 0)}
    try:
        if command:
            return {"members": through_program(command, path, deadline)}
        return {"members": members_of(tarfile.open(path), deadline)}
    except Unread as why:
        return {"unread": str(why)}
    except (tarfile.TarError, EOFError, EnvironmentError, zlib.error) as error:
        return {"torn": str(error).splitlines()[0].rstrip(":")}


def main(question):
    # type: (List[Any]) -> None
    deadline = time.time() + question[0]
    print(json.dumps(dict((path, listed(path, deadline)) for path in question[1] if not os.path.isdir(path))))
