"""docker.*, beside what the real dockerd and containerd do on the same node."""

import json

import pytest

from lab import MASTER, MIRROR, Host
from mirror import add_rpm
from recipes import DOCKER, daemon_json, dockerd, file

UNIT = "/usr/lib/systemd/system/docker.service"
CONFIG_TOML = "/etc/containerd/config.toml"
CRI = '[plugins."io.containerd.grpc.v1.cri"'
CONTAINERD = "cp /opt/spare/containerd /usr/bin/; "
START_CONTAINERD = (
    "containerd >/run/containerd.log 2>&1 & pid=$!; until grep -qs 'successfully booted' /run/containerd.log; do "
    "kill -0 $pid || { tail -1 /run/containerd.log; exit 1; }; sleep .1; done; "
)
# The lab's nodes inherit Debian's units, which name a containerd that is not started here.
NO_UNITS = "rm -f /usr/lib/systemd/system/{docker,containerd}.service; "


def config_toml(*lines):
    return CONTAINERD + file(CONFIG_TOML, *lines)


def suspend(pid):
    return f"kill -STOP {pid}; until grep -q '^State:.T' /proc/{pid}/status; do sleep .05; done"


def starts(lab, name, flags=""):
    return lab.nodes[name].sh(dockerd(flags) + "kill $pid", check=False).returncode == 0


@pytest.mark.slow
def test_daemon_json_fails_exactly_when_dockerd_refuses_it(lab):
    cases = {
        "tuned": ('{"log-opts": {"max-file": "3"}, "insecure-registries": ["http://r:5000", "10.0.0.0/8"]}', "accepts"),
        "null": ('{"debug": null}', "accepts"),
        "singular": ('{"insecure-registry": ["r:5000"]}', "no effect.*insecure-registries"),
        "comma": ('{\n"debug": true,\n}', "line 3"),
        "comment": ('{\n# note\n"debug": true}', "line 2.*no comments"),
        "unknown": ('{"insecure-registrys": []}', "insecure-registries"),
        "quoted": ('{"debug": "true"}', "true or false"),
        "unquoted": ('{"log-opts": {"max-file": 3}}', "quoted"),
        "slash": ('{"insecure-registries": ["http://r:5000/"]}', "without a path"),
        "mirror": ('{"registry-mirrors": ["mirror.local"]}', "URL"),
        "journald": ('{"log-driver": "journald", "log-opts": {"max-size": "1m"}}', "journald"),
        "cgroup": ('{"exec-opts": ["native.cgroupdriver=system"]}', "neither"),
        "runtime": ('{"default-runtime": "nvidia"}', "nvidia"),
        "empty": ("", "empty|accepts"),
        "bom": ("\ufeff{}", "byte order mark|accepts"),
        "extra-brace": ("{}}", "follows the closing brace"),
    }
    lab.vars["container_manager"] = "docker"
    lab.boot(
        Host("cp", groups=MASTER), *(Host(name, NO_UNITS + daemon_json(text)) for name, (text, _) in cases.items())
    )
    run = lab.check("--only", "docker")
    for name, (_, says) in cases.items():
        run.expect(name, "docker.config", "pass|warn" if starts(lab, name) else "fail", says)
    run.expect_healthy(but="docker.config")


def test_flags_from_units_drop_ins_and_environment_files(lab):
    unit = file(UNIT, "[Service]", "EnvironmentFile=-/etc/default/own", "ExecStart=/usr/bin/dockerd -H fd:// $OPTIONS")
    drop_in = "/etc/systemd/system/docker.service.d/override.conf"
    hosts = unit + daemon_json('{"hosts": ["unix:///var/run/docker.sock"]}')
    lab.boot(
        Host("clash", hosts, MASTER),
        Host("overridden", hosts + file(drop_in, "[Service]", "ExecStart=", "ExecStart=/usr/bin/dockerd")),
        Host("twice", DOCKER + unit + file(drop_in, "[Service]", "ExecStart=/usr/bin/dockerd -D")),
        Host("variable", unit + daemon_json('{"mtu": 1400}') + file("/etc/default/own", 'OPTIONS="--mtu 1400"')),
        Host(
            "elsewhere",
            DOCKER + unit + file("/etc/default/own", "OPTIONS=--config-file=/etc/d.json") + file("/etc/d.json", "{"),
        ),
        Host("masked", DOCKER + "ln -s /dev/null /etc/systemd/system/docker.service"),
    )
    run = lab.check("--only", "docker")
    run.expect("clash", "docker.config", "fail", "hosts.*-H")
    run.expect("twice", "docker.config", "fail", "ExecStart", remedy="override.conf")
    run.expect("variable", "docker.config", "fail", "--mtu")
    run.expect("elsewhere", "docker.config", "fail", "/etc/d.json")
    run.expect("masked", "docker.daemon", "fail", remedy="unmask")
    run.expect_healthy("overridden")
    assert not starts(lab, "variable", "--mtu 1400")


def test_the_driver_that_is_foretold_is_the_one_that_dockerd_takes(lab):
    def storage(**keys):
        return NO_UNITS + daemon_json(json.dumps({key.replace("_", "-"): value for key, value in keys.items()}))

    lab.vars["container_manager"] = "docker"
    lab.boot(
        Host("fresh", storage(), MASTER),
        Host("old-vfs", storage() + "mkdir -p /var/lib/docker/{vfs/dir,aufs}"),
        Host("two", storage() + "mkdir -p /var/lib/docker/{overlay2/l,btrfs/subvolumes}"),
        Host("quota", storage(storage_driver="overlay2", storage_opts=["overlay2.size=10G"])),
        Host("foreign", storage(storage_driver="overlay2", storage_opts=["dm.basesize=10G"])),
        Host("misspelt", storage(storage_driver="overlayfs2")),
        Host("linked", storage() + "mkdir /opt/data; ln -s /opt/data /var/lib/docker"),
        Host("read-only", "mkdir /var/lib/docker; mount -t tmpfs -o ro,size=99G tmpfs /var/lib/docker"),
        Host("planned", docker_storage_options="-s devicemapper"),
    )
    run = lab.check("--only", "docker,disk.mounts")
    for name in ("fresh", "old-vfs"):
        run.expect(name, "docker.driver", "pass", "overlay")
        assert lab.nodes[name].sh(dockerd()).stdout.startswith("overlay")
    for name, says in {"two": "btrfs", "foreign": "dm.basesize", "misspelt": "not exist"}.items():
        run.expect(name, "docker.driver", "fail", says)
        assert not starts(lab, name)
    run.expect("quota", "docker.filesystem", "fail", "pquota")
    assert not starts(lab, "quota")
    run.expect("linked", "docker.filesystem", "fail", "overlay.*/opt/data")
    run.expect("linked", "docker.driver", "skip", "fall back", reason="blocked")
    assert not starts(lab, "linked", "-s overlay2")
    run.expect("read-only", "docker.filesystem", "fail", "read-only")
    run.expect("read-only", "disk.mounts", "skip", reason="blocked")
    run.expect("planned", "docker.driver", "fail", "loop files")


def test_running_hung_and_stopped_daemons(lab):
    running = NO_UNITS + DOCKER + dockerd("--exec-opt native.cgroupdriver=cgroupfs")
    # Stands in for docker.socket: any connection would have started the daemon.
    activation = (
        'python3 -c \'import socket; s = socket.socket(socket.AF_UNIX); s.bind("/run/docker.sock"); s.listen();'
        ' s.accept(); open("/run/activated", "w")\' & until [ -S /run/docker.sock ]; do sleep .05; done'
    )
    lab.vars["container_manager"] = "docker"
    lab.boot(
        Host("up", running, MASTER, kubelet_cgroup_driver="cgroupfs"),
        Host("no-curl", running + "rm /usr/bin/curl", kubelet_cgroup_driver="systemd"),
        Host("suspended", running + suspend("$pid")),
        Host("stuck", running + suspend("$(cat /run/docker/containerd/containerd.pid)")),
        Host("by-hand", DOCKER + dockerd("-s vfs --data-root /opt/docker")),
        Host("stopped", DOCKER + activation),
        Host(
            "podman",
            file("/usr/bin/docker", "#!/bin/sh", 'exec /usr/bin/podman "$@"')
            + "chmod +x /usr/bin/docker; cp /bin/true /usr/bin/podman",
        ),
    )
    run = lab.check("--only", "docker")
    run.expect("up", "docker.daemon", "pass", "is running")
    run.expect_healthy("up")
    run.expect("no-curl", "docker.cgroup", "fail", "cgroupfs.*systemd")
    run.expect("no-curl", "docker.driver", "pass", "runs on")
    run.expect("suspended", "docker.daemon", "fail", "hangs", remedy="CONT")
    run.expect("stuck", "docker.daemon", "fail", "hangs")
    for name in ("suspended", "stuck"):
        run.expect(name, "docker.driver", "skip", "hangs", reason="blocked")
        run.expect(name, "docker.cgroup", "warn", "not judged.*hangs")
    run.expect_healthy("suspended", "stuck", but="docker.daemon docker.driver docker.cgroup")
    run.expect("by-hand", "docker.driver", "fail", "runs on the vfs")
    run.expect("by-hand", "docker.filesystem", "fail", "/opt/docker")
    run.expect("stopped", "docker.daemon", "pass", "stopped")
    assert not lab.nodes["stopped"].path("/run/activated").exists()
    run.expect("podman", "docker.daemon", "fail", "podman")


def test_config_toml_fails_exactly_when_containerd_serves_no_cri(lab):
    cases = {
        "default": (CONTAINERD + "mkdir /etc/containerd; containerd config default >" + CONFIG_TOML, "config"),
        "unmatched": (config_toml("version = 2", 'imports = ["/etc/containerd/d/*.toml"]'), "config"),
        "disabled": (config_toml('disabled_plugins = ["cri"]'), "config"),
        "short-name": (config_toml("version = 2", 'disabled_plugins = ["cri"]'), "config"),
        "twice": (config_toml("version = 2", CRI + "]", CRI + "]"), "config"),
        "no-import": (config_toml("version = 2", 'imports = ["gone.toml"]'), "config"),
        "imported": (
            config_toml("version = 2", 'imports = ["more.toml"]')
            + file("/etc/containerd/more.toml", 'disabled_plugins = ["io.containerd.grpc.v1.cri"]'),
            "config",
        ),
        "mirrors": (
            config_toml("version = 2", CRI + ".registry]", 'config_path = "/x"', CRI + ".registry.mirrors.r]"),
            "config",
        ),
        "snapshotter": (config_toml("version = 2", CRI + ".containerd]", 'snapshotter = "overlay2"'), "driver"),
    }
    lab.boot(Host("cp", groups=MASTER), *(Host(name, NO_UNITS + setup) for name, (setup, _) in cases.items()))
    before = lab.check("--only", "docker")
    serves = {
        name: lab.nodes[name].sh(START_CONTAINERD + "ctr plugins ls | grep ' cri .* ok'", check=False).returncode == 0
        for name in cases
    }
    assert [name for name in cases if serves[name]] == ["default", "unmatched"]
    for run in (before, lab.check("--only", "docker")):
        for name, (_, check) in cases.items():
            run.expect(name, f"docker.{check}", "pass" if serves[name] else "fail")
            run.expect_healthy(name, but=f"docker.{check}")
    run.expect("default", "docker.daemon", "pass", "running")


def test_packages_that_conflict_with_dockers(lab):
    for name in ("podman", "runc"):
        add_rpm(lab.mirror / "conflicts", name)
    install = f"dnf -qy --repofrompath conflicts,{MIRROR}/conflicts --nogpgcheck install "
    lab.vars["container_manager"] = "docker"
    lab.boot(
        Host("both", install + "podman runc", MASTER),
        Host("closed-database", install + "podman runc; chmod 600 /var/lib/rpm/*"),
        Host("podman", install + "podman"),
        Host("got-past", DOCKER + install + "podman runc"),
    )
    before = lab.nodes["both"].picture()
    run = lab.check("--only", "docker")
    run.expect("both", "docker.daemon", "fail", "podman, runc", remedy="remove -y podman runc")
    run.expect("closed-database", "docker.daemon", "fail", "podman, runc")
    run.expect("podman", "docker.daemon", "warn", "podman")
    run.expect("got-past", "docker.daemon", "pass")
    lab.nodes["both"].expect_unchanged(before)


def test_probing_a_node_without_a_runtime_changes_nothing(lab):
    (node,) = lab.boot(Host("cp", groups=MASTER, container_manager="docker"))
    before = node.picture()
    lab.check("--only", "docker,disk,install").expect_healthy()
    node.expect_unchanged(before)


def test_a_users_own_daemon_is_never_run_as_root(lab):
    program = file(
        "/tmp/main.c",
        "#include <stdio.h>",
        "#include <unistd.h>",
        "int main(int count, char **_) {",
        '    if (count > 1) return printf("containerd 1.7.%d\\n", getuid()) < 0;',
        "    pause();",
        "}",
    )
    start = "cc -o /tmp/containerd /tmp/main.c; (setpriv --reuid 4242 --regid 4242 --clear-groups /tmp/containerd &); "
    start += "until pgrep -x containerd; do sleep .05; done"
    lab.boot(Host("cp", NO_UNITS + "rm /usr/bin/ctr; " + program + start, MASTER))
    run = lab.check("--only", "docker.daemon")
    run.expect("cp", "docker.daemon", "warn", says=r"no local way.*containerd 1\.7\.4242 ", reason="unverified")


def test_an_insecure_registry_that_the_daemon_has_not_loaded(lab):
    config = daemon_json('{"insecure-registries": ["http://registry.lab:5000", "10.0.0.0/8"]}')
    lab.vars["container_manager"] = "docker"
    lab.boot(Host("loaded", config + dockerd()), Host("stale", DOCKER + dockerd() + config.removeprefix(DOCKER)))
    run = lab.check("--only", "docker.config")
    run.expect("loaded", "docker.config", "pass")
    run.expect("stale", "docker.config", "warn", says="not loaded.*registry.lab:5000")


def test_a_containerd_that_is_kept_needs_its_shim_and_runc(lab):
    kept = NO_UNITS + CONTAINERD
    runc = "rm -f /usr/{,local/}{s,}bin/runc; "
    elsewhere = file(CONFIG_TOML, "version = 2", f"{CRI}.containerd.runtimes.runc.options]", 'BinaryName = "/bin/true"')
    lab.vars["container_manager"] = "containerd"
    lab.boot(
        Host("whole", kept),
        Host("no-runc", kept + runc),
        Host("dangling-runc", kept + runc + "ln -s /usr/sbin/runc /usr/bin/runc"),
        Host("no-shim", kept + "rm -f /usr/{,local/}bin/containerd-shim-runc-v2"),
        Host("elsewhere", kept + runc + elsewhere),
    )
    run = lab.check("--only", "docker.daemon")
    run.expect("whole", "docker.daemon", "pass")
    run.expect("no-runc", "docker.daemon", "fail", "without runc")
    run.expect("dangling-runc", "docker.daemon", "fail", "without runc")
    run.expect("no-shim", "docker.daemon", "fail", "without containerd-shim-runc-v2")
    run.expect("elsewhere", "docker.daemon", "pass")
    lab.check("--only", "docker.daemon", "--profile", "kubespray").expect("no-runc", "docker.daemon", "pass")
