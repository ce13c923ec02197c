"""A guest under software emulation, started from the saved state of a node that is ready for an install."""

import contextlib
import fcntl
import hashlib
import shutil
import socket
import subprocess
import time
from pathlib import Path

from agent import Channel, GuestError, Job
from places import HERE, IMAGE, NODES, REGISTRY, SERVER, WORK

HARDWARE = {"cpu": "Westmere", "memory": "3072", "kernel": ""}
# Timers and task switches are dear under emulation.
# Without the last three, the guest's clock drifts by minutes under load.
FOR_EMULATION = (
    "mitigations=off norandmaps init_on_alloc=0 cryptomgr.notests no_timer_check nowatchdog audit=0"
    " highres=off preempt=none systemd.default_timeout_start_sec=600"
    " tsc=reliable clocksource=tsc tsc_early_khz={khz}"
)
BOOT_ID = "cat /proc/sys/kernel/random/boot_id"
SETTLED = "systemctl is-system-running --wait || true"


def counter_khz() -> int:
    """The rate of this machine's time stamp counter, which the guests read as their own."""
    program = WORK / "tsc-khz"
    if not program.exists():
        subprocess.run(["cc", "-O", "-o", program, HERE / "tsc_khz.c"], check=True)
    return int(subprocess.check_output([program]))


def _overlay(disk: Path, base: Path, form: str) -> Path:
    subprocess.run(["qemu-img", "create", "-q", "-f", "qcow2", "-F", form, "-b", base, disk], check=True)
    return disk


class Machine:
    def __init__(self, name: str, khz: int, scratch: Path) -> None:
        self.name, self._khz = name, khz
        self._folder, self._scratch = WORK / name, scratch / name
        self._scratch.mkdir()
        self._qemu: subprocess.Popen[bytes] | None = None

    def start(self, options: dict[str, str]) -> None:
        """Other hardware than the saved state's needs a boot. Whatever the guest writes is thrown away."""
        with open(WORK / f"{self.name}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._save_unless_current()
        hardware = {key: options.get(key, usual) for key, usual in HARDWARE.items()}
        disk = _overlay(self._scratch / "disk.qcow2", self._folder / "saved.qcow2", "qcow2")
        if hardware == HARDWARE:
            self._launch(disk, hardware, "-incoming", f"exec:cat {self._folder / 'memory'}")
            while self._monitor.call("query-status")["status"] == "inmigrate":
                time.sleep(0.1)
            self._monitor.call("cont")
            self._agent.call("guest-set-time", {"time": time.time_ns()})
            self.run("systemctl restart site-ntp chrony")
        else:
            self._launch(disk, hardware)
            self._await_boot()
        self.run("chronyc waitsync 60 0 0 0.5")
        # Were it out of reach before any fault, gapcheck and the install would agree on every trial.
        socket.create_connection((NODES[self.name], 22), timeout=30).close()

    def stop(self) -> None:
        if self._qemu:
            self._qemu.kill()
            self._qemu.wait()

    def job(self, script: str, interpreter: str = "sh -e") -> Job:
        return Job(self._agent, script, interpreter)

    def run(self, script: str) -> str:
        return self.job(script).output()

    def reboot(self) -> None:
        before = self.run(BOOT_ID)
        self.job("systemctl reboot")
        self._await_boot(before)

    def _await_boot(self, earlier_boot: str = "") -> None:
        deadline = time.monotonic() + 600
        while time.monotonic() < deadline and self._qemu and self._qemu.poll() is None:
            with contextlib.suppress(TimeoutError, GuestError):
                self._agent.call("guest-ping", timeout=2)
                if "".join(self.job(BOOT_ID).output(20).split()) != earlier_boot:
                    self.run(SETTLED)
                    return
            time.sleep(2)
        console = (self._scratch / "console.log").read_text(errors="replace")
        raise GuestError(f"{self.name} did not boot; its console ends with: {console[-500:]}")

    def _save_unless_current(self) -> None:
        prepare = (HERE / "guest/prepare.sh").read_text()
        version = subprocess.check_output(["qemu-system-x86_64", "--version"])
        made_of = (prepare, HARDWARE, FOR_EMULATION, self._khz // 10_000, version, (IMAGE / "disk.img").stat().st_mtime)
        wanted, stamp = hashlib.sha256(repr(made_of).encode()).hexdigest(), self._folder / "saved"
        if stamp.exists() and stamp.read_text() == wanted:
            return
        print(f"Booting {self.name} once, to save its state", flush=True)
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir(parents=True)
        self._launch(_overlay(self._folder / "saved.qcow2", IMAGE / "disk.img", "raw"), HARDWARE)
        self._await_boot()
        self.run(f"name={self.name} address={NODES[self.name]} server={SERVER} registry={REGISTRY}\n{prepare}")
        self._monitor.call("stop")
        self._monitor.call("migrate-set-parameters", {"max-bandwidth": 1 << 34})
        self._monitor.call("migrate", {"uri": f"exec:cat >{self._folder / 'memory'}"})
        while (status := self._monitor.call("query-migrate")["status"]) != "completed":
            if status == "failed":
                raise GuestError(f"the state of {self.name} could not be saved")
            time.sleep(0.2)
        self.stop()
        stamp.write_text(wanted)

    def _launch(self, disk: Path, hardware: dict[str, str], *more: str) -> None:
        folder, number = self._scratch, self.name[-1]
        with open(folder / "spare.img", "wb") as spare:
            spare.truncate(1 << 30)
        sockets = [folder / "agent", folder / "monitor"]
        for stale in sockets:
            stale.unlink(missing_ok=True)
        kernel = f"root=/dev/vda rw console=ttyS0 quiet {FOR_EMULATION.format(khz=self._khz)} {hardware['kernel']}"
        self._qemu = subprocess.Popen(
            [
                *"qemu-system-x86_64 -accel tcg,tb-size=2048 -smp 2 -nodefaults -display none".split(),
                *("-cpu", hardware["cpu"], "-m", hardware["memory"]),
                *("-uuid", f"6a1f0c52-7d0e-4b7b-9c55-0f3f6f1d2a0{number}", "-serial", "file:console.log"),
                *("-kernel", IMAGE / "vmlinuz", "-initrd", IMAGE / "initrd.img", "-append", kernel),
                *("-drive", f"file={disk},format=qcow2,if=virtio,cache=unsafe"),
                *("-drive", "file=spare.img,format=raw,if=virtio,cache=unsafe"),
                *("-netdev", f"tap,id=net,ifname={self.name},script=no,downscript=no"),
                *("-device", f"virtio-net-pci,netdev=net,romfile=,mac=52:54:00:00:02:0{number}"),
                *("-device", "virtio-rng-pci", "-device", "virtio-serial-pci"),
                *("-chardev", "socket,id=agent,path=agent,server=on,wait=off"),
                *("-device", "virtserialport,chardev=agent,name=org.qemu.guest_agent.0"),
                *("-qmp", "unix:monitor,server=on,wait=off", *more),
            ],
            cwd=folder,
            stdin=subprocess.DEVNULL,
        )
        while not all(it.exists() for it in sockets):
            if self._qemu.poll() is not None:
                raise GuestError("QEMU did not start")
            time.sleep(0.1)
        self._agent, self._monitor = map(Channel, sockets)
        self._monitor.call("qmp_capabilities")
