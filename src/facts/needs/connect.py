# Connects to one port, and says nothing there.
import json

MYPY = False
if MYPY:
    from typing import Any, Dict, List

    from service_dial import Fault, dial, resolve


def main(target):
    # type: (List[Any]) -> None
    reply = {"addresses": [], "fault": None}  # type: Dict[str, Any]
    try:
        reply["addresses"] = resolve(target[0])
        dial(reply["addresses"], target[1]).close()
    except Fault as fault:
        reply["fault"] = fault.report()
    print(json.dumps(reply))
