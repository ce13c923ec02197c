use serde_json::{Value, json};

use super::*;
use crate::access::AccessFacts;
use crate::model::{Fix, Protocol};
use crate::report::testing::{Sample, fail, found, pass};

/// The playbook's text, and its one play.
fn playbook(sample: &Sample, findings: Vec<(usize, CheckResult)>) -> (String, Value) {
    let mut out = Vec::new();
    write(&sample.results(findings), &mut out).unwrap();
    let text = String::from_utf8(out).unwrap();
    let [play] = serde_yaml::from_str(&text.replace("!unsafe ", "")).unwrap();
    (text, play)
}

fn failing(fixes: impl IntoIterator<Item = Fix>) -> CheckResult {
    found("a.a", fail("ill-fault", "ill", "the cure").fixes(fixes))
}

#[test]
fn tasks_come_in_a_working_order_and_use_builtin_modules() {
    let text = |text: &str| text.to_owned();
    let fixes = [
        Fix::Sysctl { key: text("net.ipv4.ip_forward"), value: text("1") },
        Fix::LoadModule { name: text("br_netfilter") },
        Fix::InstallPackage { name: text("socat") },
        Fix::OpenFirewalldPort { port: 4789, protocol: Protocol::Udp },
        Fix::MaskUnit { unit: text(r"dev-mapper-rl\x2dswap.swap") },
        Fix::CommentOutFstabSwap,
        Fix::SwapOff,
        Fix::DisableAptSource { file: text("/etc/apt/sources.list"), line: text("deb http://old.lan/ a") },
        Fix::DisableYumRepository { file: text("/etc/yum.repos.d/a.repo"), id: text("base") },
        Fix::HostsEntry { address: text("10.0.0.1"), name: text("n1") },
    ];
    let (text, play) = playbook(&Sample::of(2), vec![(0, failing(fixes))]);
    let places = [
        "missing names",
        "dead yum",
        "dead apt",
        "Mask units",
        "Turn swap off",
        "Install packages",
        "Load kernel",
        "Read kernel",
    ];
    assert!(places.map(|name| text.find(name).unwrap()).is_sorted());
    assert_eq!(play["hosts"], json!(["n1"]));
    assert_eq!(play["vars"]["repairs"][0]["apt_sources_off"][0]["pattern"], r"deb[ \t]+http://old\.lan/[ \t]+a");
    for task in play["tasks"].as_array().unwrap() {
        let module = task.as_object().unwrap().keys().nth(1).unwrap().strip_prefix("ansible.builtin.").unwrap();
        let arguments = &task[format!("ansible.builtin.{module}")];
        match module {
            "command" => assert!(arguments["argv"].is_array(), "{task}"),
            "replace" | "lineinfile" => assert_eq!(arguments["backup"], true, "{task}"),
            _ => assert!(["setup", "package", "stat", "file"].contains(&module), "{task}"),
        }
    }
}

#[test]
fn a_host_without_root_and_a_doubtful_value_are_only_described() {
    let mut sample = Sample::of(4);
    sample.0.nodes[0].as_mut().unwrap().access = AccessFacts::interrupted();
    let doubtful = [
        Fix::InstallPackage { name: "*".into() },
        Fix::LoadModule { name: "-r".into() },
        Fix::DisableAptSource { file: "/etc/apt/sources.list".into(), line: "deb http://me:pw@old/ a".into() },
        Fix::MaskUnit { unit: "../../passwd".into() },
        Fix::HostsEntry { address: "10.0.0.2".into(), name: "n2\n1.2.3.4 mirror".into() },
        Fix::DisableYumRepository { file: "/etc/$HOME".into(), id: "a".into() },
    ];
    let findings = vec![
        (0, failing([Fix::SwapOff])),
        (1, failing(doubtful)),
        (2, found("sudo.tty", fail("requiretty-fault", "requiretty", "visudo"))),
        (2, failing([Fix::SwapOff])),
        (3, found("a.a", pass("well").fixes([Fix::SwapOff]))),
    ];
    let (text, play) = playbook(&sample, findings);
    assert_eq!((&play["hosts"], &play["tasks"]), (&json!("all:!all"), &json!([])));
    assert!(text.contains("Left to you:\n#   FAIL a.a on n1, n2, n3: ill") && text.contains("the cure"), "{text}");
}

#[test]
fn no_text_leaves_a_comment_or_becomes_a_pattern() {
    let mut sample = Sample::of(1);
    sample.0.plan.nodes[0].name = "*,{{ é }}".into();
    let breakout = "x\u{2028}- hosts: all\u{2029}- hosts: all\n- hosts: all\r- hosts: all\u{85}- hosts: all";
    let (_, play) =
        playbook(&sample, vec![(0, failing([Fix::SwapOff])), (0, found("b.b", fail("a-fault", breakout, breakout)))]);
    assert_eq!(play["hosts"], json!([r"~^\x2a\x2c\x7b\x7b\x20\xe9\x20\x7d\x7d$"]));
    assert_eq!(play["vars"]["repairs"], json!([{"hosts": ["*,{{ é }}"], "swap_off": true}]));
}
