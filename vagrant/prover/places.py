"""The folders and addresses that all parts of the prover share."""

import os
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parents[1]
IMAGE = CHECKOUT / "target/vm"
PROGRAMS = IMAGE / "programs/bin"
WORK = IMAGE / "prover"
GAPCHECK = Path(os.environ.get("GAPCHECK", CHECKOUT / "target/debug/gapcheck")).absolute()

GATEWAY = "10.0.2.2"
# The mirror, the file server, the registry and the name server.
SERVER = "10.0.2.100"
REGISTRY = "registry.site.test:5000"
NODES = {"node1": "10.0.2.15", "node2": "10.0.2.16"}
