//! Delivering reports, `replay` and `diff`, on a snapshot of this machine whose swap table the tests dictate.

mod common;

use std::fs::{self, File};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

struct Desk(tempfile::TempDir);

struct Done {
    code: i32,
    out: String,
    err: String,
}

impl Desk {
    /// A folder with `hosts.ini`, and `facts` of two nodes: swap is on on the first.
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        fs::write(desk.path("hosts.ini"), "a.1\nb2\n[all:vars]\nansible_connection=local\nansible_become=false\n")
            .unwrap();
        let done = desk.run("check -i hosts.ini --only swap.active --save-facts facts");
        assert!(done.code <= 1, "{}", done.err);
        desk.edit("facts", |facts| {
            set_swaps(&mut facts["nodes"][0], "/dev/\u{1b}[2J<b>&\u{FFFF} partition 2097148 0 -2\n");
            set_swaps(&mut facts["nodes"][1], "");
        });
        desk
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut value = serde_json::from_str(&self.read(name)).unwrap();
        change(&mut value);
        fs::write(self.path(name), value.to_string()).unwrap();
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = common::gapcheck(&self.0);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    fn run(&self, arguments: &str) -> Done {
        let output = self.command(arguments).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Done { code: output.status.code().unwrap(), out: text(output.stdout), err: text(output.stderr) }
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, words: &str) {
        let done = self.run(arguments);
        assert!(done.code == 2 && done.out.is_empty() && done.err.contains(words), "{arguments}: {}", done.err);
    }

    /// A JSON report of one check, with a host for each `status[:reason]`; `-` leaves the host out.
    fn report(&self, name: &str, statuses: &[&str]) {
        let rows = statuses.iter().zip('a'..).filter(|(status, _)| **status != "-").map(|(status, host)| {
            let mut parts = status.split(':');
            json!({"host": host, "check": "x.y", "status": parts.next(), "reason": parts.next(),
                   "message": "\u{1b}[2J", "evidence": [], "remedy": null})
        });
        let scope = json!({"limit": null, "only": [], "skip": [], "hosts_checked": 1, "hosts_in_inventory": 1});
        let report = json!({"schema": 1, "version": "9", "profile": "p", "verdict": "not-ready", "complete": true,
                            "scope": scope, "results": rows.collect::<Vec<_>>(), "added_later": 1});
        fs::write(self.path(name), report.to_string()).unwrap();
    }
}

fn set_swaps(value: &mut Value, rows: &str) {
    match value {
        Value::String(text) if text.starts_with("Filename") => {
            *text = format!("Filename\tType\tSize\tUsed\tPriority\n{rows}")
        }
        Value::Array(items) => items.iter_mut().for_each(|item| set_swaps(item, rows)),
        Value::Object(fields) => fields.values_mut().for_each(|field| set_swaps(field, rows)),
        _ => {}
    }
}

#[test]
fn a_replay_gives_the_reports_of_the_run() {
    let desk = Desk::new();
    let flags = |run| format!("--json {run}.json --junit {run}.xml --html {run}.html --fix-playbook {run}.yml");
    let live = desk.run(&format!("check -i hosts.ini --only swap --save-facts facts {}", flags("live")));
    assert_eq!(desk.run(&format!("replay facts {}", flags("again"))).code, live.code);
    for kind in ["json", "xml", "html", "yml"] {
        assert!(desk.read(&format!("live.{kind}")) == desk.read(&format!("again.{kind}")), "{kind} differs");
    }
}

#[test]
fn a_failed_run_ends_with_a_command_that_runs_and_nothing_holds_an_escape_code() {
    let desk = Desk::new();
    let done = desk.run("replay facts --junit junit --html html --fix-playbook yml");
    assert_eq!(done.code, 1);
    for text in [&done.out, &desk.read("junit"), &desk.read("html"), &desk.read("yml")] {
        assert!(text.contains("[2J") && !text.contains(['\u{1b}', '\u{FFFF}']), "{text}");
    }
    assert!(desk.read("junit").contains(r#"classname="a_1""#) && !desk.read("junit").contains("<b>"));
    let (_, again) = done.out.lines().last().unwrap().split_once("gapcheck ").unwrap();
    assert_eq!(again, "check -i hosts.ini --only swap.active --limit a.1");
    assert!(desk.run(again).out.contains("1 host outside --limit"));
}

#[test]
fn the_command_keeps_the_flags_but_neither_reports_nor_secrets() {
    let desk = Desk::new();
    let secrets = "-e 'ansible_connection=winrm ansible_password=vagrant' -e registry_token=letmein";
    let done = desk.run(&format!("check --inventory=hosts.ini -l b2 {secrets} --json out --strict --only ssh,swap"));
    let expected = r#"check -i hosts.ini -e '{"ansible_connection":"winrm"}' -k --strict --only ssh,swap --limit b2"#;
    assert!(done.out.trim_end().ends_with(expected) && done.out.contains("add your registry_token"), "{}", done.out);
    assert!(!done.out.contains("vagrant") && !done.out.contains("letmein"));
}

#[test]
fn a_report_on_standard_output_has_it_to_itself() {
    let desk = Desk::new();
    for name in ["-", "/dev/stdout", "/dev/fd/1"] {
        let done = desk.run(&format!("replay facts --json {name}"));
        assert_eq!(serde_json::from_str::<Value>(&done.out).unwrap()["verdict"], "not-ready");
        assert!(done.code == 1 && done.err.starts_with("NOT READY"));
    }
}

#[test]
fn bad_paths_are_refused_before_anything_else_is_read() {
    let desk = Desk::new();
    symlink("out", desk.path("link")).unwrap();
    symlink("loop", desk.path("loop")).unwrap();
    for (flags, words) in [
        ("--json none/out", "--json: cannot write none/out"),
        ("--html .", "it is a folder"),
        ("--html new/", "it is a folder"),
        ("--junit /proc/out", "cannot write /proc/out"),
        ("--junit loop", "loop"),
        ("--json out --junit ./link", "--json and --junit cannot both"),
        ("--json - --html /dev/stdout", "both go to standard output"),
        ("--fix-playbook ./hosts.ini", "this command reads that file"),
    ] {
        desk.refuses(&format!("check -i hosts.ini -i missing {flags}"), words);
    }
    desk.refuses("replay facts --json facts", "this command reads that file");
    assert_eq!(fs::read_dir(desk.0.path()).unwrap().count(), 4, "something was left behind");
}

#[test]
fn links_pipes_devices_and_modes_survive_and_facts_are_private() {
    let desk = Desk::new();
    for name in ["real", "saved"] {
        File::create(desk.path(name)).unwrap().set_permissions(PermissionsExt::from_mode(0o664)).unwrap();
    }
    symlink("real", desk.path("link")).unwrap();
    let pipe = desk.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(move || fs::read_to_string(pipe).unwrap());
    let done =
        desk.run("replay facts --json link --junit pipe --save-facts saved --html /dev/null --fix-playbook /dev/null");
    assert_eq!(done.code, 1, "{}", done.err);
    assert!(reader.join().unwrap().ends_with("</testsuites>\n") && desk.read("real").contains("not-ready"));
    let found = |name| fs::symlink_metadata(desk.path(name)).unwrap();
    assert!(found("link").is_symlink() && found("pipe").file_type().is_fifo());
    assert_eq!(["real", "saved"].map(|name| found(name).permissions().mode() & 0o777), [0o664, 0o600]);
}

#[test]
fn a_full_disk_is_exit_3_and_costs_no_other_report() {
    let desk = Desk::new();
    let done = desk.run("replay facts --json /dev/full --junit junit");
    assert!(done.code == 3 && done.err.contains("--json: cannot write /dev/full: No space"), "{}", done.err);
    assert!(done.out.contains("swapoff -a") && desk.read("junit").contains("<failure"));
    let full = File::options().write(true).open("/dev/full").unwrap();
    assert_eq!(desk.command("replay facts --json json").stdout(full).output().unwrap().status.code(), Some(3));
    assert!(desk.read("json").contains("not-ready"));
}

#[test]
fn a_reader_that_has_gone_does_not_change_the_verdict() {
    let desk = Desk::new();
    for arguments in ["replay facts", "replay facts --json -"] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = desk.command(arguments);
        assert_eq!(command.stdout(closed.try_clone().unwrap()).stderr(closed).status().unwrap().code(), Some(1));
    }
}

#[test]
fn strict_makes_a_warning_fail_in_the_exit_code_and_in_junit() {
    let desk = Desk::new();
    desk.edit("facts", |facts| facts["plan"]["profile"]["levels"] = json!({"swap.active": "warn"}));
    let (lenient, strict) = (desk.run("replay facts --junit -"), desk.run("replay facts --junit - --strict"));
    assert!(lenient.code == 0 && lenient.out.contains("<system-out>warning: 2.0 GiB"), "{}", lenient.out);
    assert!(strict.code == 1 && strict.out.contains(r#"<failure type="risk""#) && strict.err.contains("--strict"));
}

#[test]
fn files_of_another_kind_or_a_later_release_are_named() {
    let desk = Desk::new();
    desk.run("replay facts --json report");
    fs::write(desk.path("later"), r#"{"schema": 2, "format": 2}"#).unwrap();
    fs::write(desk.path("cut"), &desk.read("report")[..300]).unwrap();
    desk.refuses("diff report missing", "cannot read missing");
    desk.refuses("diff hosts.ini report", "hosts.ini is not a whole report");
    desk.refuses("diff report cut", "at line");
    desk.refuses("diff facts report", "gapcheck replay facts --json");
    desk.refuses("diff report later", "later has schema 2");
    desk.refuses("replay report", "not written by --save-facts");
    desk.refuses("replay later", "later has format 2");
    desk.edit("facts", |facts| facts["selection"]["checks"] = json!(["swap.active", "swap.future"]));
    desk.refuses("replay facts", "lacks (swap.future)");
}

#[test]
fn diff_does_not_take_unchecked_for_fixed() {
    let desk = Desk::new();
    desk.report(
        "old",
        &["fail", "fail", "warn:risk", "fail", "fail", "fail", "fail", "error:unverified", "pass", "pass"],
    );
    let mut new = [
        "pass",
        "warn:risk",
        "pass",
        "skip:waived",
        "-",
        "warn:unverified",
        "error:unverified",
        "fail",
        "warn:risk",
        "-",
    ];
    desk.report("new", &new);
    let done = desk.run("diff old new");
    let outline: Vec<&str> = done.out.lines().filter(|line| !line.is_empty() && !line.starts_with("    ")).collect();
    let expected = [
        "STILL FAILING (2)",
        "  x.y on g, h",
        "NO LONGER CHECKED (3)",
        "  x.y on d, f, e",
        "NEWLY WARNING (1)",
        "  x.y on i",
        "FIXED (3)",
        "  x.y on a, b, c",
        "The new run left out 1 result that had passed.",
        "3 fixed, 0 newly failing, 2 still failing, 3 no longer checked",
        "Verdict: not-ready -> not-ready",
    ];
    assert_eq!((done.code, outline), (0, expected.to_vec()));
    assert!(!done.out.contains('\u{1b}'));
    new[9] = "error:unverified";
    desk.report("new", &new);
    let done = desk.run("diff old new");
    assert!(done.code == 1 && done.out.starts_with("NEWLY FAILING (1)\n  x.y on j\n"), "{}", done.out);
}
