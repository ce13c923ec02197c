"""The site around the guests: their network, and its mirror, file server, registry and name server."""

import json
import socket
import subprocess
import time

import images
from places import GATEWAY, IMAGE, NODES, PROGRAMS, SERVER, WORK


def start() -> None:
    """They end with the process namespace. The gateway forwards nothing, and says nothing."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("e", "w"))] == [], "use vagrant/prove"
    commands = ["link set lo up", "link add site type bridge", "link set site address 52:54:00:00:02:fe up"]
    commands += [f"address add {address}/24 dev site" for address in (GATEWAY, SERVER)]
    for name in NODES:
        commands += [f"tuntap add {name} mode tap", f"link set {name} master site up"]
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)

    if not (files := IMAGE / "mirror/files").is_symlink():
        files.symlink_to(PROGRAMS)
    storage = {"filesystem": {"rootdirectory": str(WORK / "registry")}}
    (WORK / "registry.json").write_text(json.dumps({"version": "0.1", "storage": storage, "http": {"addr": ":5000"}}))
    names = [f"--host-record=registry.site.test,{SERVER}", f"--address=/wild.test/{GATEWAY}", "--address=/#/"]
    with open(WORK / "servers.log", "ab") as log:
        for command in (
            ["busybox", "httpd", "-f", "-p", f"{SERVER}:80", "-h", str(IMAGE / "mirror")],
            ["docker-registry", "serve", str(WORK / "registry.json")],
            ["dnsmasq", "-d", "-C", "/dev/null", "--no-resolv", "--no-hosts", "-z", "-a", SERVER, *names],
        ):
            subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    for _ in range(100):
        with socket.socket() as caller:
            if caller.connect_ex((SERVER, 5000)) == 0:
                break
        time.sleep(0.1)
    images.push_all()
