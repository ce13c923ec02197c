//! The binary's behaviour before any node is contacted.

mod common;

use std::process::Output;

/// Should a refusal fail to happen, this inventory leads no further than this machine.
const INVENTORY: &str = "[kube_control_plane]\nnode1 ansible_connection=local ansible_become=false\n";

fn gapcheck(inventory: &str, arguments: &str) -> Output {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("hosts.ini"), inventory).unwrap();
    common::gapcheck(&folder).args(arguments.split(' ')).output().unwrap()
}

fn printed(arguments: &str) -> String {
    let output = gapcheck("", arguments);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn nothing_shrinks_a_run_silently() {
    for (extra_lines, arguments, complaint) in [
        ("", "--only swpa", "did you mean \"swap\""),
        ("", "--only swap --skip swap.activ", "did you mean \"swap.active\""),
        ("", "--only swap --skip swap", "no check to run"),
        ("", "--only swap -l node1,node2", "node2"),
        ("", "--only swap -e gapcheck_pakages=a", "did you mean \"gapcheck_packages\""),
        ("", "--only swap -e gapcheck_skip=swop", "gapcheck_skip of node1"),
        ("", "--only swap --profile kubespary", "did you mean \"kubespray\""),
        ("", "--only swap --junit no/such/folder/out.xml", "no/such/folder"),
        ("", "--only swap --kubeconfig absent", "absent"),
        ("", "--only swap --forks 0", "--forks"),
        ("node2 a='b\n", "--only swap", "hosts.ini, line 3"),
    ] {
        let output = gapcheck(&format!("{INVENTORY}{extra_lines}"), &format!("check -i hosts.ini {arguments}"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(complaint), "{arguments}: {output:?}");
    }
    assert_eq!(gapcheck("# no hosts\n", "check -i hosts.ini").status.code(), Some(2));
}

#[test]
fn every_check_explains_itself() {
    for line in printed("checks").lines() {
        let id = line.split(' ').next().unwrap();
        let text = printed(&format!("explain {id}"));
        assert!(
            ["What it checks", "Why it matters", "How to fix"].iter().all(|heading| text.contains(heading)),
            "{text}"
        );
    }
    assert_eq!(gapcheck("", "explain swap.activ").status.code(), Some(2));
}

#[test]
fn the_reference_page_is_current() {
    let is_current = printed("checks --markdown") == include_str!("../docs/checks.md");
    assert!(is_current, "run: cargo run -- checks --markdown >docs/checks.md");
}

#[test]
fn the_script_holds_every_file_that_can_run_on_a_node() {
    let script = printed("script");
    let (mut unread, mut shown) = (vec![std::path::PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/src"))], 0);
    while let Some(path) = unread.pop() {
        if path.is_dir() {
            unread.extend(std::fs::read_dir(&path).unwrap().map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|ending| ending == "sh" || ending == "py")
            && !path.ends_with("site/probe.sh")
        {
            assert!(script.contains(std::fs::read_to_string(&path).unwrap().trim_end()), "{path:?} is not shown");
            shown += 1;
        }
    }
    assert!(shown > 20, "only {shown} files were found");
}
