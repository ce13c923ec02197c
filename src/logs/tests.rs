use proptest::prelude::*;

use super::catalogue::Kind;
use super::*;
use crate::model::Language;

fn report(log: impl AsRef<[u8]>) -> String {
    let mut out = Vec::new();
    render(&diagnose(log.as_ref()).unwrap(), Language::En, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

/// The first check of each cause, in order.
fn suspects(log: impl AsRef<[u8]>) -> Vec<&'static str> {
    diagnose(log.as_ref()).unwrap().causes.iter().map(|cause| cause.symptom.checks[0].as_str()).collect()
}

fn hosts(log: &str) -> Vec<String> {
    diagnose(log.as_bytes()).unwrap().causes[0].matched.hosts.iter().cloned().collect()
}

const SWAP: &str = "Running with swap on is not supported";
const LOCK: &str = "Could not get lock";
const NONE: [&str; 0] = [];

#[test]
fn every_symptom_is_complete() {
    for symptom in &CATALOGUE.symptoms {
        assert_eq!(symptom.checks.is_empty(), symptom.level >= Level::Harmless, "{}", symptom.title);
        assert!(symptom.patterns().count() > 0, "{}", symptom.title);
        assert_eq!(
            symptom.patterns().any(|(_, kind)| kind == Kind::Transient),
            !symptom.cleared_by.is_empty(),
            "{}",
            symptom.title
        );
        let known = |name| CATALOGUE.installers.iter().any(|installer| &installer.profile == name);
        assert!(symptom.profile.iter().all(known) && symptom.checks.len() <= 4, "{}", symptom.title);
        assert!(symptom.cleared_by.iter().all(|name| CATALOGUE.recoveries.contains_key(name)), "{}", symptom.title);
    }
    assert!(named_checks().iter().all(|id| id.split('.').count() == 2));
}

#[test]
fn every_pattern_finds_its_own_text() {
    for symptom in &CATALOGUE.symptoms {
        for (pattern, kind) in symptom.patterns() {
            assert!(pattern.anchor.len() >= 4, "{} would be tried everywhere", pattern.source);
            let line = pattern.source.replace('*', " x ").replacen('#', "1", 1).replace('#', "2");
            let line = match kind {
                Kind::Fatal => format!("level=fatal msg={line}"),
                Kind::Task => format!("TASK [{line}]\nfatal: [a]: FAILED! => {{}}"),
                _ => line,
            };
            let found = diagnose(format!("{line}\n{LOCK}\n").as_bytes()).unwrap();
            let mut all = found.causes.iter().chain(&found.harmless).chain(&found.first_failure);
            assert!(all.any(|it| std::ptr::eq(it.symptom, symptom)), "{line}");
        }
    }
}

#[test]
fn a_message_is_found_however_it_was_mangled() {
    for log in [
        "\x1b[0;31mRunning with \x1b[1mswap\x1b[0m on is not supported\x1b[K",
        "^[[0;31mRunning with ^[[1mswap#033[0m on [0;32mis \\u001b[0mnot \\x1b[0msupported",
        "RUNNING WITH SW\nAP ON IS   \r\n> not supported",
        "Running&nbsp;with <b>swap</b> on<br/>is&#32;not&amp;#x20;supported",
        "Running with swap\\\\non is\\tnot\u{3000}supported",
        "“assertion”： “ansible\\_swaptotal\\_mb ＝＝ 0”",
    ] {
        assert_eq!(suspects(log), ["swap.active"], "{log}");
    }
}

#[test]
fn wrapping_changes_no_cause() {
    for row in include_str!("../../tests/data/logs/messages.txt").lines().skip(1) {
        let (expected, message) = row.split_once(' ').unwrap();
        for width in [60, 80, 100] {
            let wrapped = textwrap::fill(message, width);
            assert_eq!(suspects(&wrapped).first().unwrap_or(&"-"), &expected, "{wrapped}");
        }
        // A terminal breaks a line in the middle of a word, or of an escape.
        let characters: Vec<_> = message.chars().collect();
        let broken: Vec<String> = characters.chunks(80).map(String::from_iter).collect();
        assert_eq!(suspects(broken.join("\r\n")).first().unwrap_or(&"-"), &expected, "{broken:?}");
    }
}

#[test]
fn chinese_is_read_in_any_encoding() {
    let line = "第一行\nsudo：需要密码\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let gbk = encoding_rs::GBK.encode(line).0.into_owned();
    for log in [
        ["第一行\n".as_bytes(), &gbk[7..]].concat(),
        gbk,
        utf16(&format!("\u{feff}{line}"), u16::to_le_bytes),
        utf16(&format!("\u{feff}{line}"), u16::to_be_bytes),
        utf16(line, u16::to_le_bytes),
        br"
sudo\uff1a\u9700\u8981\u5bc6\u7801"
            .to_vec(),
        br"
sudo\xef\xbc\x9a\xe9\x9c\x80\xe8\xa6\x81\xe5\xaf\x86\xe7\xa0\x81"
            .to_vec(),
    ] {
        assert!(report(&log).contains("line 2: sudo：需要密码\n"), "{}", report(&log));
    }
}

#[test]
fn only_the_ignored_host_is_passed_over() {
    let log = format!("TASK [t]\nfatal: [a]: FAILED! => {SWAP}\nfatal: [b]: FAILED! => {SWAP} {LOCK}\n...ignoring\n");
    assert_eq!(suspects(&log), ["swap.active"]);
    assert_eq!(hosts(&log), ["a"]);
    assert_eq!(suspects(log.replace('\n', " ").replace("...", "…")), ["swap.active"]);
}

#[test]
fn an_ignored_loop_is_passed_over_in_any_order() {
    let item = |host| format!("failed: [{host}] (item=x) => {{\"msg\": \"{SWAP}\"}}\n");
    let log = [item("a"), item("b"), item("a"), "ok: [b] => (item=y)\n...ignoring\n...ignoring\n".into()].concat();
    assert_eq!(suspects(log), NONE);
}

#[test]
fn what_a_successful_task_prints_is_no_cause_but_what_follows_it_is() {
    for result in [
        format!("ok: [a] => {{\n\"msg\": \"{{x}}\",\n\"more\": \"{SWAP}\"\n}}"),
        format!("changed: [a] => (item={{'k': 1}}) => {{\"stderr\": \"{SWAP}\"}}"),
        format!("ok: [a] => changed=false\n  stderr: |-\n    x\n\n    {SWAP}"),
        format!("FAILED - RETRYING: t (2 retries left).Result was: {SWAP}\nok: [a]"),
    ] {
        assert_eq!(suspects(format!("TASK [{SWAP}]\n{result}\n{LOCK}\n")), ["repo.lock"], "{result}");
    }
}

#[test]
fn retries_belong_to_the_task_that_is_named_after_them() {
    let retries = "FAILED - RETRYING: Wait for etcd up (3 retries left).\n\nTASK [etcd : Wait for etcd up]\n";
    assert_eq!(suspects(format!("{retries}ok: [a]\n")), NONE);
    assert_eq!(suspects(format!("{retries}fatal: [a]: FAILED! => {{}}\n")), ["port.reachable"]);
}

#[test]
fn the_recap_tells_a_rescued_failure_from_a_real_one() {
    let log = format!(
        "fatal: [a]: FAILED! => {SWAP}\nfatal: [b]: FAILED! => {LOCK}\nPLAY RECAP\n\
         a : ok=3 changed=0 unreachable=0 failed=0 rescued=1\nb : ok=1 changed=0 unreachable=0 failed=1\n"
    );
    assert_eq!(suspects(log), ["repo.lock"]);
}

#[test]
fn a_recovery_clears_only_what_came_before_it() {
    let (trouble, recovery) = ("dial tcp 10.0.0.1:6443: connect: connection refused", "Successfully registered node a");
    assert_eq!(suspects(format!("{trouble}\n{recovery}\n")), NONE);
    assert_eq!(suspects(format!("{trouble}\n{recovery}\n{trouble}\n")), ["lb.reachable"]);
}

#[test]
fn good_news_does_not_clear_a_final_error() {
    assert_eq!(suspects("Cannot find a valid baseurl for repo: base\nComplete!\n"), ["repo.reachable"]);
    assert_eq!(suspects(format!("fatal: [a]: FAILED! => {LOCK}\nchanged: [b] => Complete!\n")), ["repo.lock"]);
}

#[test]
fn messages_stay_apart_when_a_paste_loses_its_line_breaks() {
    let log = "[WARNING Hostname]: not reached [ERROR SystemVerification]: Module overlay not found [WARNING x]";
    assert_eq!(suspects(log), ["kernel.modules", "host.resolves"]);
}

#[test]
fn specific_causes_rank_above_warnings_and_vague_ones() {
    let warning = "[WARNING Firewalld]: firewalld is active";
    let log = format!("timed out waiting for the condition\n{warning}\n{LOCK}\n{SWAP}\n");
    assert_eq!(suspects(log), ["repo.lock", "swap.active", "port.reachable", "registry.sandbox"]);
    assert_eq!(suspects(warning), NONE);
}

#[test]
fn the_fatal_line_outweighs_the_noise_before_it() {
    for fatal in [
        format!("F0102 03:04:05.678 server.go:1] {SWAP}"),
        format!("time=\"x\" level=fatal msg=\"{SWAP}\""),
        format!("{{\"level\":\"fatal\",\"msg\":\"{SWAP}\"}}"),
        format!("fatal: [a]: FAILED! => {{\n \"msg\": \"{SWAP}\"\n}}"),
        format!("failed: [a] [Init] exec failed after 3 retries:\n{SWAP}: Process exited with status 1"),
    ] {
        let log = format!("{LOCK}\n{SWAP}\n{fatal}\n");
        assert_eq!(suspects(&log), ["swap.active", "repo.lock"], "{fatal}");
        assert!(diagnose(log.as_bytes()).unwrap().causes[0].matched.first.line > 2, "{fatal}");
    }
}

#[test]
fn a_timeout_does_not_outweigh_its_reason() {
    let log = format!("error execution phase wait-control-plane: timed out\n\n{SWAP}\n");
    assert_eq!(suspects(log), ["swap.active", "registry.sandbox"]);
}

#[test]
fn some_messages_count_only_when_they_are_fatal() {
    let message = "modprobe: FATAL: Module sctp not found";
    assert_eq!(suspects(message), NONE);
    assert_eq!(suspects(format!("fatal: [a]: FAILED! => {message}")), ["kernel.modules"]);
}

#[test]
fn a_tasks_name_counts_for_the_hosts_that_fail_it() {
    let (task, failure) = ("TASK [download : Download item] ***\nok: [a]\n", "fatal: [b]: FAILED! => {}\n");
    assert_eq!(suspects(format!("{task}{failure}")), ["download.files"]);
    assert_eq!(hosts(&format!("{task}{failure}")), ["b"]);
    assert_eq!(suspects(format!("{task}{failure}...ignoring\n")), NONE);
    assert_eq!(suspects(format!("{task}TASK [next]\n{failure}")), NONE);
    assert_eq!(suspects(format!("{task}fatal: [b]: FAILED! => {LOCK}")), ["repo.lock"]);
    assert!(!report(task).contains("Passed over"));
}

#[test]
fn the_command_suits_the_installer_and_the_check() {
    for (sign, message, arguments) in [
        ("", "manifest unknown", "INVENTORY -e gapcheck_registry=HOST:PORT -e gapcheck_images=FILE"),
        ("TASK [kubernetes/node : x]", "manifest unknown", "INVENTORY --profile kubespray --installer-dir DIR"),
        ("[GreetingsModule] Greetings", "Failed to download etcd binary", "config-sample.yaml --bundle PATH"),
        ("k3s[1]: x\nrke2[2]: x", SWAP, "INVENTORY --profile rke2"),
        ("", "please uninstall it first", "Clusterfile"),
        ("", "unsupported kernel release", "INVENTORY -e kube_version=VERSION"),
    ] {
        let report = report(format!("{sign}\n{message}\n"));
        assert!(report.contains(&format!(" -i {arguments}\n")), "{report}");
    }
}

#[test]
fn a_wildcard_spans_a_wrapped_line_but_not_two_messages() {
    let start = "E0102 03:04:05.678 reflector.go:123] Failed to list nodes: Get https://127.0.0.1:6443/api/v1/no";
    assert_eq!(suspects(format!("{start}\ndes?limit=500: EOF\n")), ["lb.reachable"]);
    assert_eq!(suspects(format!("{start}\nE0102 03:04:06.000 watch ended: EOF\n")), NONE);
}

#[test]
fn hosts_come_from_each_installers_own_marks() {
    for (log, expected) in [
        (format!("fatal: [a -> localhost]: FAILED! => {{\n \"msg\": \"{SWAP}\"\n}}\n{SWAP}"), vec!["a"]),
        (format!("a | FAILED! => {{\n \"msg\": \"{SWAP}\"\n}}"), vec!["a"]),
        (
            format!("10:00:00 CST stdout: [a]\n{SWAP}\n10:00:01 CST failed: [b] [Init] exec failed: {SWAP}"),
            vec!["a", "b"],
        ),
        (format!("11月 11 14:56:04 a kubelet[1]: {SWAP}\nNov  1 14:56:04 b kubelet: {SWAP}"), vec!["a", "b"]),
        (format!("[root@a ~]# kubeadm init\n{SWAP}\nroot@bastion:~# ./install.sh\n{SWAP}"), vec!["a"]),
    ] {
        assert_eq!(hosts(&log), expected, "{log}");
    }
}

#[test]
fn the_report_shows_no_secret_and_no_control_character() {
    let log = format!(
        "fatal: [a\x07\u{202e}]: https://me:hunter2@mirror/ --token hunter2 ansible_ssh_pass=hunter2 \
         'password': 'x hunter2' sshpass -p hunter2 \x1b]0;title\x07 \u{9b}2J \\u001bc {SWAP}"
    );
    let report = report(log);
    assert!(report.contains(SWAP) && !report.contains("hunter2"), "{report}");
    assert!(report.chars().all(|c| c == '\n' || !c.is_control() && c != '\u{202e}'), "{report:?}");
}

#[test]
fn the_installers_own_flags_and_files_are_masked() {
    for text in [
        "sealos run --passwd hunter2",
        "kubeadm join --discovery-token hunter2",
        "nerdctl pull --user me:hunter2",
        "password = \"x hunter2\"",
        "{\"auth\": \"hunter2\"}",
        "{u'password': u'x hunter2'}",
    ] {
        let report = report(format!("{text} {SWAP}"));
        assert!(report.contains(SWAP) && !report.contains("hunter2"), "{report}");
    }
    let public = "--discovery-token-ca-cert-hash sha256:00";
    assert!(report(format!("{public} {SWAP}")).contains(public));
}

#[test]
fn a_match_is_found_once_wherever_the_stream_is_cut() {
    let chunk = 128 * 1024;
    for filler in ["x", "好", "x\n"] {
        for before in [chunk - 2820, chunk - 2800, chunk - 20, chunk] {
            let filling = filler.repeat(before / filler.len());
            let found = diagnose(format!("{filling}{SWAP}{}", filler.repeat(9000)).as_bytes()).unwrap();
            let matched = &found.causes[0].matched;
            assert_eq!(matched.first, matched.last);
            assert_eq!(matched.first.line, 1 + filling.matches('\n').count() as u64);
        }
    }
}

proptest! {
    #[test]
    fn no_input_panics(pieces in prop::collection::vec(prop_oneof![
        prop::collection::vec(any::<u8>(), 0..4),
        prop::sample::select(vec![
            "\\", "\\u", "\\x", "e9", "&", "&#", "amp;", ";", "<a ", ">", "\x1b", "[", "0m", "]", "\n", "\r", "{", "}", "好",
            "…", "ignoring", "fatal: [", "ok: [a] =>", "TASK [", " : ok=", "root@", "# ", "\", \"", "pass=", SWAP,
        ]).prop_map(|piece| piece.as_bytes().to_vec()),
    ], 0..60)) {
        if let Ok(diagnosis) = diagnose(&pieces.concat()[..]) {
            render(&diagnosis, Language::En, &mut io::sink()).unwrap();
        }
    }
}
