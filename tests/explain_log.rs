//! `gapcheck explain --log` on whole logs. tests/data/logs/README.md says where each comes from.

use std::io::Write;
use std::process::{Command, Output, Stdio};

const LOGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/logs");

fn run(log: &str, input: &[u8]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gapcheck"));
    command.args(["explain", "--log", log]).current_dir(LOGS);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input).unwrap();
    child.wait_with_output().unwrap()
}

fn explain(log: &str, input: &[u8]) -> String {
    let output = run(log, input);
    assert_eq!(output.status.code(), Some(0), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// For each cause: its first check, and its hosts.
fn causes(report: &str) -> Vec<String> {
    let summary = |cause: &str| {
        let check = cause.split_once("confirm: gapcheck check --only ")?.1.split([',', ' ']).next()?;
        let hosts = cause.lines().find_map(|line| line.strip_prefix("   hosts:")).unwrap_or_default();
        Some(format!("{check}{hosts}"))
    };
    report.split("\n\n").filter_map(summary).collect()
}

#[test]
fn a_cause_comes_with_its_line_its_hosts_and_the_command_that_confirms_it() {
    assert_eq!(
        explain("written-kubesphere-offline.log", b""),
        "\
1 likely cause in 11 lines:

1. sudo does not answer
   line 4 and 1 more: fatal: [node1]: FAILED! => {“msg”: “Timeout (302s) waiting for privilege escalation prompt: “}
   hosts: node1, node2
   sudo stalls while it resolves the node's own name, which is not in
   /etc/hosts, or it waits at a password prompt that the installer does not
   expect.
   confirm: gapcheck check --only sudo.noprompt,sudo.latency,host.resolves,net.dns -i INVENTORY --profile kubespray
"
    );
}

#[test]
fn failed_installs_get_their_causes_in_order() {
    let logs: [(&str, &[&str]); 6] = [
        ("written-tos-reinstall.log", &["lb.reachable tdh-01, tdh-02", "lb.reachable tdh-01"]),
        ("written-tos-zookeeper.log", &["port.reachable tdh-02, tdh-03"]),
        ("written-kubesphere-cluster.log", &["cluster.helm", "cluster.apiservices"]),
        ("written-choerodon.log", &["nfs.client", "nfs.client node4"]),
        ("recorded-dnf-gbk.log", &["repo.reachable"]),
        (
            "recorded-kubeadm-preflight.log",
            &["port.free", "kernel.cgroups", "repo.packages", "install.leftovers", "docker.daemon", "swap.active"],
        ),
    ];
    for (log, expected) in logs {
        assert_eq!(causes(&explain(log, b"")), expected, "{log}");
    }
}

#[test]
fn ansibles_failures_count_in_either_format_unless_it_ignored_them() {
    for log in ["recorded-ansible-failures.log", "recorded-ansible-failures-yaml.log"] {
        let mut found = causes(&explain(log, b""));
        found.sort();
        let expected = [
            "repo.reachable norepo",
            "ssh.connect 10.77.1.13, down",
            "ssh.connect nokey",
            "sudo.noprompt asks",
            "sudo.tty tty",
        ];
        assert_eq!(found, expected, "{log}");
    }
}

#[test]
fn healthy_logs_have_no_cause() {
    for log in ["recorded-ansible-healthy.log", "recorded-dockerd-healthy.log", "written-install-healthy.log", "-"] {
        let report = explain(log, b"");
        assert!(report.starts_with("No match") && !report.contains("--only"), "{log}: {report}");
    }
    assert!(explain("recorded-dockerd-healthy.log", b"").contains("aufs, btrfs and zfs lines: harmless"));
}

#[test]
fn single_messages_get_their_cause() {
    let table = std::fs::read_to_string(format!("{LOGS}/messages.txt")).unwrap();
    let wrong: Vec<_> = (table.lines().skip(1).map(|row| row.split_once(' ').unwrap()))
        .filter_map(|(expected, message)| {
            let found = causes(&explain("-", message.as_bytes()));
            let likeliest = found.first().and_then(|cause| cause.split(' ').next()).unwrap_or("-");
            (likeliest != expected).then(|| format!("{likeliest}, not {expected}: {message}"))
        })
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_unknown_failure_is_pointed_at() {
    let report = explain("-", b"fatal: [a]: FAILED! => old\n...ignoring\nfatal: [b]: FAILED! => novel\n");
    assert!(report.starts_with("No match") && report.contains("line 3: fatal: [b]: FAILED! => novel"), "{report}");
}

#[test]
fn a_log_that_cannot_be_read_is_bad_input() {
    for (log, input, cause) in
        [("absent.log", &b""[..], "absent.log: No such file"), (".", b"", "directory"), ("-", b"\x1f\x8b\x08", "zcat")]
    {
        let output = run(log, input);
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}
