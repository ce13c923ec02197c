"""The reports of a real fleet, on a real terminal, disk and browser."""

import html
import json
import os
import re
import shlex
from pathlib import Path

from lab import BINARY, MASTER, Host, shell
from recipes import STOP_SSHD, SWAP_ON, firewall
from shell import need

MARKUP = "<img/src=x/onerror=document.title=1>"
# Drives the report from a page around it, since the report lets no foreign script run.
DRIVER = """<iframe src="report.html" width="1100" height="800"></iframe><pre id="seen"></pre><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  const seen = {title: page.title, foreign: all("img, [src], link").length, folded: all(".cause[open]").length};
  seen.overflows = page.documentElement.scrollWidth > page.documentElement.clientWidth;
  const find = page.getElementById("find");
  find.value = "SWAPPY";
  find.dispatchEvent(new Event("input"));
  seen.found = all("[data-hosts]:not([hidden])").map((row) => row.dataset.hosts);
  all("[data-hosts]:not([hidden]) .fail a")[0].click();
  seen.opened = all(".cause[open]").map((cause) => cause.innerText);
  seen.blocked = all("#blocked tbody tr").map((row) => row.innerText.split(/\\s+/).join(" "));
  seen.broken = all("path.broken").length;
  frames[0].dispatchEvent(new Event("beforeprint"));
  seen.unprinted = all(".cause:not([open])").length;
  document.getElementById("seen").textContent = JSON.stringify(seen);
};
</script>"""
QUIET = "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"


def drive(folder: Path) -> dict:
    (folder / "driver.html").write_text(DRIVER)
    flags = f"{QUIET} --disable-sync --allow-file-access-from-files" + " --no-sandbox" * (os.geteuid() == 0)
    command = f"{need('chromium')} --headless {flags} --user-data-dir={folder}/browser --dump-dom {folder}/driver.html"
    page = shell(f"{command} 2>/dev/null", timeout=180, env={"HOME": str(folder)}).stdout
    return json.loads(html.unescape(page.split('<pre id="seen">')[1].split("</pre>")[0]))


def on_terminal(lab, command: str, variables: str = "") -> str:
    line = f"stty cols 80; TERM=xterm {variables} {BINARY} {command}"
    return lab.control([need("script"), "-qec", line, "/dev/null"]).stdout


def test_the_terminal_report_groups_causes_and_its_last_line_runs(lab):
    on = [Host(name, SWAP_ON) for name in ("on1", "on2")]
    lab.boot(Host("cp", groups=MASTER), *on, Host("dead1", STOP_SSHD), Host("dead2", STOP_SSHD))
    run = lab.check("--only", "ssh,sudo,swap", "--save-facts", "facts")
    assert re.findall(r"^FAIL.*", run.output, re.M) == [
        "FAIL ssh.connect on dead1, dead2  [1]",
        "FAIL swap.active on on1, on2  [2]",
    ]
    assert "\x1b" not in run.output

    again = lab.control(shlex.split(run.output.splitlines()[-1]))
    assert again.returncode == 1 and "4 of 4 nodes not ready" in again.stdout

    assert "\x1b[31m" in on_terminal(lab, "replay facts")
    plain = on_terminal(lab, "replay facts", "NO_COLOR=1")
    assert "\x1b" not in plain and "    swapoff -a" in plain.splitlines()
    assert all(len(line) <= 80 for line in plain.splitlines() if not line.startswith(("    ", f"  {BINARY}")))


def test_a_disk_that_fills_keeps_the_old_report(lab):
    lab.boot(Host("on", SWAP_ON))
    small = lab.home / "small"
    shell(f"mkdir {small}; mount -t tmpfs -o size=8k tmpfs {small}; echo old >{small}/page; touch {lab.home}/mounted")
    # A file that is mounted by itself, as into a container, cannot be replaced.
    shell(f"touch {lab.dir}/outside; mount --bind {lab.dir}/outside {lab.home}/mounted")
    done = lab.gapcheck("check", "-i", "hosts.ini", "--only", "swap", "--html", "small/page", "--json", "mounted")
    assert done.returncode == 3 and "No space left" in done.stdout
    assert [(path.name, path.read_text()) for path in small.iterdir()] == [("page", "old\n")]
    assert json.loads((lab.dir / "outside").read_text())["verdict"] == "not-ready"


def test_the_page_works_in_a_browser(lab):
    swap = f"echo '/{MARKUP} file 2097148 0 -2' >>/proc/swaps"
    shut = firewall("ip saddr @cp@ tcp dport 10250 drop")
    cp, _, walled = lab.boot(Host("cp", groups=MASTER), Host("swappy", swap), Host("walled", shut))
    assert lab.check("--only", "ssh,swap,port", "--html", "report.html").code == 1
    seen = drive(lab.home)
    (opened,) = seen.pop("opened")
    assert MARKUP in opened and "swapoff -a" in opened
    assert seen == {
        "title": "NOT READY - gapcheck",
        "foreign": 0,
        "folded": 0,
        "overflows": False,
        "found": ["swappy"],
        "blocked": [f"{cp.address} cp {walled.address} walled 10250 tcp kubelet closed"],
        "broken": 1,
        "unprinted": 0,
    }
