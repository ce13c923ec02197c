//! These run the probe's own function; `tests/fleet/test_net.py` holds it against bash.

use std::process::Command;

use super::*;
use crate::model::Id;

fn outline(script: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", "/usr/bin:/bin");
    shell.args(["-c", &format!("{}\nprint_proxy_lines \"$0\"", PROBE.script)]).arg(file.path());
    let output = shell.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn shell_after(script: &str) -> Environment {
    Environments::read(&Readings::as_root().with(LINES, 0, &outline(script))).unwrap().shell
}

#[test]
fn what_a_function_sets_counts_where_it_is_named() {
    for (script, is_set) in [
        ("on() { ON;}", false),
        ("on() { ON; }; on", true),
        ("on() { :; }; ON", true),
        ("on() { ON; }\necho 'try on'", false),
        ("on() { ON; }\nfunction both {\n  on\n}\nboth", true),
        ("on() {\n  inner() { :; }\n  ON\n}", false),
        ("off() {\nunset https_proxy\n}\nON", true),
        ("tidy() (\n:\n)\nON\nother() { :; }", true),
        ("ON\nexport https_proxy", true),
        ("ON\nhttps_proxy=''", false),
        ("my_http_proxy=1", false),
    ] {
        let shell = shell_after(&script.replace("ON", "export https_proxy=http://proxy:3128"));
        assert_eq!(shell.proxy_origin().is_some(), is_set, "{script}");
    }
}

#[test]
fn no_proxy_is_kept_and_no_password_is() {
    let script = "export TOKEN=${TOKEN:-hunter2} http_proxy='http://me:hunter2 hunter2@p'\n\
                  no_proxy=a;HTTPS_PROXY=me:hunter2@p\nlogin() { curl -u me:hunter2; }\nno_proxy=\"${no_proxy}, b\"";
    assert!(!outline(script).contains("hunter2"), "{}", outline(script));
    assert_eq!(shell_after(script).no_proxy(), "a, b");
    assert_eq!(outline("greet() { echo ${USER}; }"), "");
}

#[test]
fn a_closed_file_is_no_evidence_in_old_snapshots_or_new() {
    for (key, text) in [(LINES, "/etc/profile\t?\n"), (VARIABLES, "/etc/profile\tunreadable\t\n")] {
        let missing = Environments::read(&Readings::default().with(key, 0, text)).err().unwrap();
        assert_eq!(missing.blocker, Some(Id::SudoNoprompt));
    }
}
