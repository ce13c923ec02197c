//! What `check` settles without a node. The one node is a port of this test's own, which notes any connection.

mod common;

use std::fs;
use std::net::TcpListener;
use std::process::Output;

const FINISHED: [Option<i32>; 2] = [Some(0), Some(1)];

struct Site {
    folder: tempfile::TempDir,
    node: TcpListener,
}

impl Site {
    fn new() -> Self {
        let site = Self { folder: tempfile::tempdir().unwrap(), node: TcpListener::bind("127.0.0.1:0").unwrap() };
        site.node.set_nonblocking(true).unwrap();
        let port = site.node.local_addr().unwrap().port();
        let host = format!("n1 ansible_host=127.0.0.1 ansible_port={port} ansible_timeout=1");
        fs::write(site.folder.path().join("hosts.ini"), format!("[kube_control_plane]\n{host}\n[kube_node]\nn1\n"))
            .unwrap();
        fs::write(site.folder.path().join("bad.txt"), "pause:3.9\nApp:1\n").unwrap();
        fs::write(site.folder.path().join("binary.txt"), b"\x1f\x8b\x08\0").unwrap();
        site
    }

    fn gapcheck(&self, arguments: &str) -> Output {
        // Without a terminal and with no input, a prompt ends the run with exit code 2.
        common::gapcheck(&self.folder).args(arguments.split(' ')).output().unwrap()
    }

    fn was_contacted(&self) -> bool {
        self.node.accept().is_ok()
    }
}

#[test]
fn a_bad_list_of_images_is_bad_input() {
    for (images, complaint) in [
        ("./gone.txt", "no such file"),
        ("binary.txt", "not a text file"),
        ("bad.txt", "bad.txt:2"),
        ("App:1", "App:1"),
    ] {
        let site = Site::new();
        let output = site.gapcheck(&format!("check -i hosts.ini -e gapcheck_images={images}"));
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains(complaint) && said.contains("n1"), "{output:?}");
        assert!(!site.was_contacted());
    }
}

#[test]
fn a_list_of_images_matters_only_to_a_check_that_reads_it() {
    for (arguments, matters) in [
        ("--only swap", false),
        ("--only registry -e gapcheck_skip=registry", false),
        ("--only registry.reachable -e gapcheck_registry=127.0.0.1:1", false),
        ("--only registry.reachable", true),
    ] {
        let site = Site::new();
        let output = site.gapcheck(&format!("check -i hosts.ini -e gapcheck_images=bad.txt {arguments}"));
        assert_eq!((output.status.code() == Some(2), site.was_contacted()), (matters, !matters), "{output:?}");
    }
}

#[test]
fn checks_that_read_no_node_need_no_login_and_no_password() {
    let site = Site::new();
    let run = site.gapcheck("check -i hosts.ini -k -K --only inventory,control,cluster --save-facts facts.json");
    assert!(FINISHED.contains(&run.status.code()) && !site.was_contacted(), "{run:?}");
    assert_eq!(site.gapcheck("replay facts.json").status.code(), run.status.code());
    assert_eq!(site.gapcheck("check -i hosts.ini -k --only inventory,swap").status.code(), Some(2));
}
