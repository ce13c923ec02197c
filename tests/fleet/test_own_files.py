"""KubeKey, sealos and k0sctl, which have a file and an SSH client of their own."""

import json

from lab import Host
from recipes import DOCKER, SWAP_ON, clock, firewall, listen, sshd, sudoers

SFTP_PROGRAM = "sed -i 's,internal-sftp,/usr/lib/openssh/sftp-server,' /etc/ssh/sshd_config; " + sshd("UseDNS no")
PASSWORD = "K3y-of-the-site"


def check(lab, version: str, spec: dict, *args: str):
    document = {"apiVersion": version, "kind": "Cluster", "metadata": {"name": "lab"}, "spec": spec}
    (lab.home / "cluster.yaml").write_text(lab.expand(json.dumps(document)))
    return lab.check(*args, inventory="cluster.yaml")


def kubekey(lab, *args: str, **login: str):
    first, *others = lab.nodes
    login = login or {"privateKeyPath": str(lab.key)}
    spec = {
        "hosts": [{"name": name, "address": f"@{name}@", "user": "deploy", **login} for name in lab.nodes],
        "roleGroups": {"etcd": [first], "control-plane": [first], "worker": others},
    }
    return check(lab, "kubekey.kubesphere.io/v1alpha2", spec, *args)


def sealos(lab, *args: str):
    first, *others = lab.nodes
    hosts = [{"ips": [f"@{first}@"], "roles": ["master"]}, {"ips": [f"@{it}@" for it in others], "roles": ["node"]}]
    spec = {"ssh": {"user": "deploy", "pk": str(lab.key)}, "image": ["labring/kubernetes:v1.29.9"], "hosts": hosts}
    return check(lab, "apps.sealos.io/v1beta1", spec, *args)


def test_kubekey_has_a_terminal_keeps_its_environment_and_copies_over_sftp(lab):
    lab.boot(
        Host("needs-tty", sudoers("Defaults requiretty", "deploy ALL=(ALL) NOPASSWD: ALL")),
        Host("no-setenv", sudoers("deploy ALL=(ALL) NOPASSWD:NOSETENV: ALL")),
        Host("noise", SFTP_PROGRAM + "sed -i '1i echo Welcome' /home/deploy/.bashrc"),
        Host("harmless-noise", "sed -i '1i echo Welcome' /home/deploy/.bashrc"),
        Host("no-tty", sshd("PermitTTY no")),
    )
    run = kubekey(lab, "--only", "ssh,sudo")
    run.expect("needs-tty", "sudo.noprompt", "pass")
    run.expect("needs-tty", "sudo.tty", "pass|skip")
    run.expect("no-setenv", "sudo.noprompt", "fail", "environment")
    run.expect("noise", "ssh.connect", "fail", "sftp")
    run.expect("harmless-noise", "ssh.connect", "pass|warn")
    run.expect("no-tty", "ssh.connect", "fail", "terminal")


def test_kubekey_answers_only_an_english_prompt_with_the_login_password(lab):
    by_password = f"echo deploy:{PASSWORD} | chpasswd; " + sshd("PasswordAuthentication yes")
    lab.boot(
        Host("english", by_password + sudoers("deploy ALL=(ALL) ALL")),
        Host("custom", by_password + sudoers('Defaults passprompt="Kennwort: "', "deploy ALL=(ALL) ALL")),
    )
    run = kubekey(lab, "--only", "ssh,sudo", "--save-facts", "facts.json", password=PASSWORD)
    run.expect("english", "sudo.noprompt", "pass")
    run.expect("custom", "sudo.noprompt", "fail", "prompt")
    assert PASSWORD not in json.dumps(run.report) + (lab.home / "facts.json").read_text()


def test_kubekey_repairs_swap_and_cannot_remove_a_mounted_disc(lab):
    lab.boot(Host("cp", SWAP_ON), Host("mounted", "mkdir -p /tmp/kubekey/iso; mount -t tmpfs none /tmp/kubekey/iso"))
    run = kubekey(lab, "--only", "swap,install")
    run.expect("cp", "swap.active", "warn", reason="installer-repairs")
    run.expect("cp", "install.leftovers", "pass")
    run.expect("mounted", "install.leftovers", "fail", "/tmp/kubekey/iso", remedy="umount")


def test_sealos_refuses_a_runtime_a_clock_and_a_port_that_others_would_bear(lab):
    setups = {"cp": "", "docker": DOCKER, "late": clock("-8"), "taken": listen(5052), "fine": ""}
    lab.boot(*(Host(name, SFTP_PROGRAM + setup) for name, setup in setups.items()), "internal-sftp")
    run, at = sealos(lab, "--only", "ssh,sudo,docker.daemon,time.skew,port.free"), lab.expand
    run.expect(at("@docker@"), "docker.daemon", "fail", "stops beside")
    run.expect(at("@late@"), "time.skew", "fail")
    run.expect(at("@taken@"), "port.free", "fail", "5052")
    run.expect(at("@internal-sftp@"), "ssh.connect", "fail", "sftp")
    for name in ("sudo.noprompt", "docker.daemon", "time.skew", "port.free"):
        run.expect(at("@fine@"), name, "pass")


def test_a_k0s_controller_runs_no_kubelet_and_is_reached_through_its_tunnel(lab):
    lab.boot(
        Host("cp", listen(10250)),
        "fine",
        Host("no-tunnel", firewall("tcp dport 8132 reject", "output")),
        Host("needs-tty", sudoers("Defaults requiretty", "deploy ALL=(ALL) NOPASSWD: ALL")),
    )
    login = {"user": "deploy", "keyPath": str(lab.key)}
    hosts = [
        {"role": "controller" if name == "cp" else "worker", "hostname": name, "ssh": {"address": f"@{name}@", **login}}
        for name in lab.nodes
    ]
    run = check(lab, "k0sctl.k0sproject.io/v1beta1", {"hosts": hosts}, "--only", "ssh,sudo,port")
    run.expect("cp", "port.free", "pass")
    run.expect("fine", "port.reachable", "pass")
    run.expect("no-tunnel", "port.reachable", "fail", "8132")
    run.expect("needs-tty", "sudo.tty", "fail")
