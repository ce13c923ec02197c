"""swap.*. The kernel is shared, so real swap is left to the virtual machine."""

from lab import MASTER, Host
from recipes import SWAP_ON, file

UNIT = file("/etc/systemd/system/swapfile.swap", "[Swap]", "What=/swapfile")
ENABLE = (
    "mkdir -p /etc/systemd/system/swap.target.wants; ln -s ../swapfile.swap /etc/systemd/system/swap.target.wants; "
)
IN_FSTAB = "printf 'UUID=1 \\t none  swap sw 0 0\\n/dev/swap /swap ext4 defaults 0 0\\n' >>/etc/fstab; "


def test_swap_now_and_at_boot(lab):
    lab.boot(
        Host("cp", groups=MASTER),
        Host("on", SWAP_ON),
        Host("allowed", SWAP_ON, kubelet_fail_swap_on=False),
        Host("waived", SWAP_ON, gapcheck_skip=["swap"]),
        Host("balancer", SWAP_ON, "haproxy"),
        Host("fstab", IN_FSTAB),
        Host("enabled", UNIT + ENABLE),
        Host("disabled", UNIT),
        Host("masked", IN_FSTAB + UNIT + ENABLE + "ln -s /dev/null /etc/systemd/system/swap.target"),
    )
    run = lab.check("--only", "swap")
    run.expect("on", "swap.active", "fail", says="2.0 GiB.*dm-1", remedy="swapoff")
    run.expect("waived", "swap.active", "skip", reason="waived")
    run.expect("enabled", "swap.persistent", "warn", remedy="mask swapfile.swap")
    for host in ("allowed", "balancer"):
        run.expect(host, "swap.active", "skip", reason="not-applicable")
    for host in ("cp", "disabled", "masked"):
        run.expect(host, "swap.persistent", "pass")

    lab.nodes["fstab"].sh(run.expect("fstab", "swap.persistent", "warn", says="UUID=1")["remedy"])
    lab.check("--only", "swap", "--limit", "fstab").expect("fstab", "swap.persistent", "pass")
    assert "\n/dev/swap /swap ext4" in lab.nodes["fstab"].path("/etc/fstab").read_text()


def test_a_swapon_in_rc_local_counts_however_it_names_its_device(lab):
    lines = {
        "by-uuid": "swapon UUID=1a-02",
        "by-variable": "swapon $DEVICE",
        "lists": "swapon -s",
        "bare": "swapon >/var/log/swap",
    }
    lab.boot(*(Host(name, file("/etc/rc.local", line)) for name, line in lines.items()))
    run = lab.check("--only", "swap.persistent")
    run.expect("by-uuid", "swap.persistent", "warn", says="rc.local")
    run.expect("by-variable", "swap.persistent", "warn", says="rc.local")
    run.expect("lists", "swap.persistent", "pass")
    run.expect("bare", "swap.persistent", "pass")
