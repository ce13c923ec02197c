"""A mirror whose queue is full drops connections, which is no fault of the node."""

from urllib.parse import urlsplit

from lab import MIRROR, Host
from recipes import APT_NODE, firewall

TO_MIRROR = f"tcp dport {urlsplit(MIRROR).port}"
# The set has room for one source port, so only the first connection is lost.
LOSES_ONE = "nft add table inet lab; nft 'add set inet lab first { type inet_service; size 1; flags dynamic; }'; "
LOSES_ONE += firewall(f"'{TO_MIRROR} add @first {{ tcp sport }} drop'", "output")
LOSES_ALL = firewall(f"{TO_MIRROR} drop", "output")


def test_one_lost_connection_is_told_from_a_closed_path(lab):
    systems = {"dnf": "", "apt": APT_NODE}
    paths = {"open": "", "unlucky": LOSES_ONE, "closed": LOSES_ALL}
    lab.boot(*(Host(f"{system}-{path}", systems[system] + paths[path]) for system in systems for path in paths))
    run = lab.check("--only", "repo")
    for system in systems:
        assert "elements" in lab.nodes[f"{system}-unlucky"].sh("nft list set inet lab first").stdout
        run.expect_healthy(f"{system}-unlucky")
        run.expect(f"{system}-closed", "repo.reachable", "fail", says="timed out")
