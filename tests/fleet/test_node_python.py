"""Parts of the nodes' Python that no lab can reach in good time, or without the internet."""

import json
from pathlib import Path
from types import SimpleNamespace

FACTS = Path(__file__).parents[2] / "src/facts"


def program(part: str) -> dict:
    names: dict = {}
    for path in ("dial/service_dial.py", "http/http_client.py", part):
        exec((FACTS / path).read_text(), names)
    return names


def test_a_download_after_a_fault_keeps_the_first_deadline(capsys):
    download, now, deadlines = program("download/download.py"), [0], []

    def ask(client, *_, **__):
        deadlines.append(client.deadline)
        now[0] += 300
        raise download["Fault"]("closed")

    download["Downloader"].ask = ask
    download.update(
        time=SimpleNamespace(time=lambda: now[0]), os=SimpleNamespace(_exit=lambda _: None), PythonTrust=lambda *_: None
    )
    files = [{"index": index, "url": "", "login": None, "checksum": None} for index in range(3)]
    download["main"]({"seconds": 540, "ways_only": False, "files": files, "proxy": {}, "trust": {"verifies": True}})
    assert deadlines == [540, 540]
    assert list(json.loads(capsys.readouterr().out)["outcomes"]) == ["0", "1"]


def test_docker_hubs_login_is_stored_under_the_name_of_its_index(tmp_path):
    stored_login, path = program("registry/registry.py")["stored_login"], tmp_path / "config.json"
    path.write_text(json.dumps({"auths": {"https://index.docker.io/v1/": {"auth": "YTpi"}}}))
    assert stored_login("registry-1.docker.io", [path]) == {"origin": path, "basic": "YTpi"}
    assert stored_login("hub.example", [path]) == {}
