# Puts a question to one registry, or to several at once, and prints the reply.
import json
import os
import ssl
import sys
import time

MYPY = False
if MYPY:
    from typing import Any, Callable, Dict, List
    from urllib.parse import urlsplit

    from http_client import Trust
    from nearby import search_nearby
    from registry import SILENCE, Session, connect, look_up
    from service_dial import Fault, run_together, scaled

SEARCH_SECONDS = 3


def note_ignored(session, images, states, deadline):
    # type: (Session, List[Dict[str, Any]], List[str], float) -> None
    """Marks the images that only a mirror has, whose settings the runtime does not read."""
    there = list(states)
    look_up(session, images, there, deadline)
    for index, state in enumerate(there):
        if state == "ok" and states[index] != "ok":
            states[index] = "ignored " + session.endpoint["authority"]


def note_borrowed_login(session, images, states, deadline):
    # type: (Session, List[Dict[str, Any]], List[str], float) -> None
    """Marks the images that need a login from a file which containerd itself does not read."""
    if session.request["runtime"] != "containerd" or not session.challenge:
        return
    if session.request["kubeadm_pulls"] and session.login.get("origin") in session.request["login_files"]:
        stranger, without = session.copy(), [""] * len(images)
        stranger.login = {}
        look_up(stranger, images, without, deadline)
        for index, state in enumerate(without):
            if state == "denied" and states[index] == "ok":
                states[index] = "borrowed " + session.login["origin"]


def ensure_files_load(request):
    # type: (Dict[str, Any]) -> None
    """containerd loads the certificates of every host before it asks the first."""
    for endpoint in request["endpoints"][1 : request["ignored_from"]] if request["runtime"] == "containerd" else []:
        if endpoint["trust"]["authorities"] or endpoint["trust"]["clients"]:
            Trust(endpoint["trust"], [], False).ensure_usable_by("containerd")


def ask(request):
    # type: (Dict[str, Any]) -> Dict[str, Any]
    deadline = time.time() + scaled(request["seconds"])
    images = request["images"] + ([request["pause"]] if request["pause"] else [])
    attempts, states = [], [""] * len(images)
    # Where another node asks for the listed images, this one must try each server from which they may come.
    unreached = set(endpoint["authority"] for endpoint in request["endpoints"] if request["first_listed"])
    silent = {}  # type: Dict[str, Dict[str, Any]]
    working = []  # type: List[Session]
    for position, endpoint in enumerate(request["endpoints"]):
        attempt = {}  # type: Dict[str, Any]
        attempts.append(silent.get(endpoint["authority"], attempt))
        if endpoint["authority"] in silent:
            continue
        try:
            ensure_files_load(request)
            session = connect(request, endpoint, attempt)
            if working and request["ignored_from"] is not None and position >= request["ignored_from"]:
                note_ignored(session, images, states, deadline)
            else:
                look_up(session, images, states, deadline)
                note_borrowed_login(session, request["images"], states, deadline)
                working += [session] if request["ignored_from"] is None or position < request["ignored_from"] else []
            unreached.discard(endpoint["authority"])
            later = request["endpoints"][len(attempts) :]
            has_all = all(state.split(" ")[0] in ("ok", "borrowed") for state in states)
            if has_all and not any(one["authority"] in unreached for one in later):
                break
        except Fault as fault:
            attempt["fault"] = fault.report()
            if fault.kind == "unresolved" or (fault.kind in SILENCE and urlsplit("//" + endpoint["authority"]).port):
                silent[endpoint["authority"]] = attempt
    pause = states.pop() if request["pause"] else None
    reply = {"host": request["host"], "now": int(time.time()), "visits": attempts, "images": states, "pause": pause}

    def search():
        # type: () -> None
        found = search_nearby(working[0], request["images"], list(states), time.time() + SEARCH_SECONDS)
        reply["nearby"] = found

    if working and time.time() < deadline:
        run_together([search], SEARCH_SECONDS + 1)
    return dict(reply)


def main(request):
    # type: (Dict[str, Any]) -> None
    if not hasattr(ssl, "SSLContext"):
        sys.exit("this Python is too old to check a certificate")
    if "several" in request:
        replies = []  # type: List[Dict[str, Any]]

        def job(one):
            # type: (Dict[str, Any]) -> Callable[[], None]
            return lambda: replies.append(ask(one))

        longest = max(one["seconds"] for one in request["several"])
        run_together([job(one) for one in request["several"]], scaled(longest + 6))
        print(json.dumps({"several": sorted(replies, key=lambda reply: reply["host"])}))
    else:
        print(json.dumps(ask(request)))
    sys.stdout.flush()
    # Threads that are still waiting must not disturb the exit.
    os._exit(0)
