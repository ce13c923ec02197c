//! `gapcheck inventory`, from outside.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value as Json;

struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

/// Runs in a folder that holds these files. Those that start with `#!` are executable.
fn run(files: &[(&str, &[u8])], args: &str) -> Run {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        std::fs::set_permissions(path, PermissionsExt::from_mode(if bytes.starts_with(b"#!") { 0o755 } else { 0o644 }))
            .unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_gapcheck"));
    command.env_clear().env("HOME", folder.path()).current_dir(folder.path()).stdin(Stdio::null());
    let output = command.arg("inventory").args(args.split_whitespace()).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

fn list(bytes: impl AsRef<[u8]>) -> Run {
    run(&[("hosts", bytes.as_ref())], "-i hosts --list")
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/inventory").join(name)).unwrap()
}

#[test]
fn lists_what_ansible_listed() {
    let cases: BTreeMap<String, BTreeMap<String, String>> = serde_yaml::from_str(&fixture("readers.yml")).unwrap();
    let recorded: BTreeMap<String, Json> = serde_json::from_str(&fixture("readers.ansible.json")).unwrap();
    let mut wrong = String::new();
    for (name, mut files) in cases {
        let args = files.remove("args").unwrap_or("-i hosts".into());
        let files: Vec<_> = files.iter().map(|(name, text)| (name.as_str(), text.as_bytes())).collect();
        let done = run(&files, &format!("{args} --list"));
        let wanted = &recorded[&name];
        let listed = serde_json::from_str(&done.stdout).unwrap_or(Json::Null);
        if listed != *wanted || done.code != Some(if wanted.is_null() { 2 } else { 0 }) {
            wrong += &format!("{name}: {}\n   got {listed}\nwanted {wanted}\n", done.stderr);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

const INI: &str = "[masters]\nm1 ansible_host=192.0.2.1 # 主节点\nm2\n\n[masters:vars]\nsite = lab\n";
const YAML: &str = "masters:\n  hosts:\n    m1: {a: 1, b: 2} # 主节点\n    m2:\n  vars:\n    list:\n      - x\n";

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

#[test]
fn files_as_people_save_them_give_the_same_listing() {
    for (clean, is_yaml) in [(INI, false), (YAML, true)] {
        let with_bom = format!("\u{feff}{clean}");
        for (bytes, note) in [
            (clean.replace('\n', "\r\n").into_bytes(), None),
            (clean.replace('\n', "\r").into_bytes(), None),
            (clean.replace(" #", "\t#").into_bytes(), None),
            (clean.replace("主节", "主\u{3000}节").into_bytes(), None),
            (with_bom.clone().into_bytes(), (!is_yaml).then_some("line 1: the file starts with a UTF-8 byte order")),
            (utf16(&with_bom, u16::to_le_bytes), Some("line 1: the file is UTF-16")),
            (utf16(clean, u16::to_be_bytes), Some("line 1: the file is UTF-16")),
            (
                encoding_rs::GBK.encode(clean).0.into(),
                is_yaml.then_some("line 3: the text is not UTF-8 (it looks like GBK"),
            ),
            (clean.replace(' ', "\u{3000}").into_bytes(), Some("line 2: a full-width space")),
            (clean.replace(' ', "\u{a0}").into_bytes(), Some("line 2: a no-break space")),
            (clean.replace("m2", "m2\u{200b}").into_bytes(), Some("a zero-width character")),
        ] {
            let done = list(&bytes);
            assert_eq!(done.stdout, list(clean).stdout, "{}: {}", String::from_utf8_lossy(&bytes), done.stderr);
            assert!(
                note.map_or(done.stderr.is_empty(), |note| done.stderr.contains(note)),
                "{note:?}: {}",
                done.stderr
            );
        }
    }
}

#[test]
fn traps_are_named_and_their_look_alikes_are_not() {
    for (trap, cause, sound) in [
        ("h ansible_password=hunter#2", "cuts the value of ansible_password", "h ansible_password='hunter#2'"),
        ("h ansible_password='7391#2'", "cuts the value of ansible_password", "h ansible_password=\"'7391#2'\""),
        ("h ansible_ssh_pass=7391e2", "as a number", "h ansible_ssh_pass=7391"),
        ("h ansible_password=hunter\\x", "drops the backslash", "h ansible_password=hunter\\$"),
        ("[all:vars]\nansible_become_pass=hunter # sudo", "comment", "[all:vars]\nansible_become_pass=7391 # sudo"),
        ("[all:vars]\nansible_user=a ansible_password=hunter", "swallows", "[all:vars]\nansible_ssh_args=-o A=b"),
        ("[g]\nansible_password=hunter", "where a host belongs", "[g]\nh place=北京\u{3000}机房"),
        ("```ini\nh", "Markdown fence", "# ```ini\nh"),
        ("all:\n  vars:\n    ansible_password=hunter", "one variable's name", "all:\n  vars:\n    a: b=c"),
        ("【masters】\nh", "full-width", "[主节点]\nh"),
        ("all:\n  vars:\n    ansible_password: 07351", "as a number", "all:\n  vars:\n    ansible_password: '07351'"),
        ("all:\n  hosts:\n    h1\n    h2", "several words", "all:\n  vars:\n    motd: |\n      a\n      \u{3000}b\n"),
    ] {
        let stderr = list(trap).stderr;
        assert!(stderr.starts_with("warning: hosts, line ") && stderr.contains(cause), "{trap}: {stderr}");
        assert!(!stderr.contains("hunter") && !stderr.contains("73"), "{stderr}");
        assert_eq!(list(sound).stderr, "", "{sound}");
    }
}

#[test]
fn a_refusal_names_the_line_and_hides_the_password() {
    for (text, cause) in [
        ("h1\nh2 ansible_password='hunter", "line 2: the quote ' is not closed"),
        ("h1\nh2 ansible_password=my hunter", "line 2: word 3"),
        ("[g]\n[g:vars]\nansible_password hunter", "line 3: a :vars section"),
        ("[node]\n[k8s:children]\nnodes", "line 3: [k8s:children] names the group \"nodes\""),
        ("all:\n  vars:\n    ansible_password: !hunter", "line 3: a YAML tag"),
        ("all:\n  vars:\n    ansible_password: *hunter", "line 3: not valid YAML"),
        ("all:\n  hosts:\n\th:", "line 3: a tab"),
        ("all:\n  hosts:\n    - h", "line 2: \"hosts\" of the group \"all\" is a list"),
        (
            "kind: Cluster\nspec:\n  hosts:\n  - {name: a, password: hunter}",
            "line 3: this looks like an installer's cluster file",
        ),
    ] {
        let done = list(text);
        assert!(done.code == Some(2) && done.stderr.contains(cause), "{text}: {}", done.stderr);
        assert!(!done.stderr.contains("hunter"), "{}", done.stderr);
    }
}

#[test]
fn what_ansible_refuses_in_toml_is_named_with_its_line() {
    let in_gbk = encoding_rs::GBK.encode("[g.hosts.h]\nsite = '北京'").0;
    for (bytes, cause) in [
        (&b"[a]\n[g]\nhosts = ['h']"[..], "line 3: \"hosts\" of the group \"g\" must be a table"),
        (b"[g.hosts]\nh = {}\n'n[1-3]' = {}", "line 3: a host range"),
        (&in_gbk, "line 2: the text is not UTF-8"),
    ] {
        let stderr = run(&[("hosts.toml", bytes)], "-i hosts.toml --list").stderr;
        assert!(stderr.contains(cause), "{cause}: {stderr}");
    }
}

#[test]
fn the_limits_are_named() {
    let aliases: String = (1..9).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(10))).collect();
    let groups: String = (0..200).map(|n| format!("[g{n}:children]\ng{}\n", n + 1)).collect();
    for (text, limit) in [
        ("h[1:999999999999]".into(), "100,000 hosts"),
        ("h[1:400]x[1:400]".into(), "100,000 hosts"),
        ("a[1:60000]\nb[1:60000]".into(), "100,000 hosts"),
        (format!("a0: &a0 x\n{aliases}"), "1,000,000 values"),
        (format!("all: {}", "[".repeat(100_000)), "100 levels"),
        (format!("{}1{}", "{\"a\":".repeat(110), "}".repeat(110)), "100 levels"),
        (format!("h a={}", "[".repeat(100_000)), "100 levels"),
        (format!("{groups}[g200]"), "100 levels"),
        ("#".repeat((64 << 20) + 1), "64 MiB"),
    ] {
        let done = list(&text);
        assert!(done.code == Some(2) && done.stderr.contains(limit), "{text:.40}: {}", done.stderr);
    }
}

#[test]
fn a_program_runs_only_when_it_is_named() {
    let files: [(_, &[u8]); 2] =
        [("dir/cloud", b"#!/bin/sh\necho '{\"g\": [\"made\"]}'\n"), ("dir/hosts", b"listed\n")];
    let done = run(&files, "-i dir --list-hosts");
    assert_eq!(done.stdout, "listed\n");
    assert!(done.stderr.contains("dir/cloud is a program"), "{}", done.stderr);
}

#[test]
fn draws_the_graph_and_limits_by_a_file() {
    let files: [(_, &[u8]); 2] = [("hosts", b"lone\n[a]\nh[1:2]\n[top:children]\na\n"), ("retry", b"h2\r\nlone\r\n")];
    let graph = "@all:\n  |--@ungrouped:\n  |  |--lone\n  |--@top:\n  |  |--@a:\n  |  |  |--h1\n  |  |  |--h2\n";
    assert_eq!(run(&files, "-i hosts --graph").stdout, graph);
    assert_eq!(run(&files, "-i hosts --list-hosts -l @retry").stdout, "lone\nh2\n");
    assert_eq!(run(&files, "--list").code, Some(2));
}

#[test]
fn a_vault_needs_its_password() {
    let vars = fixture("vault/group_vars/all.yml");
    let files: [(_, &[u8]); 4] = [
        ("hosts", b"h"),
        ("group_vars/all", vars.as_bytes()),
        ("ask", b"#!/bin/sh\necho open sesame"),
        ("wrong", b"x"),
    ];
    assert!(run(&files, "-i hosts --list --vault-password-file ask").stdout.contains("from-a-vault-file"));
    assert!(run(&files, "-i hosts --list --vault-password-file wrong").stderr.contains("does not decrypt"));
    assert!(run(&files, "-i hosts --list").stderr.contains("group_vars/all: it is encrypted"));
}
