//! A folder with an inventory and a copy of the installer, and the plan that is made of them.

use std::process::Command;

use serde_json::Value;

use crate::{common, samples};

pub const HOSTS: &str = "[kube_control_plane]\nm1\n[etcd]\nm1\n[kube_node]\nw1\nw2\n";

pub struct Site(pub tempfile::TempDir);

impl Site {
    /// With these lines in `group_vars/all.yml`.
    pub fn new(variables: &str) -> Self {
        let site = Self(tempfile::tempdir().unwrap());
        let tree = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/tree");
        assert!(Command::new("cp").args(["-r", tree]).arg(site.0.path()).status().unwrap().success());
        site.write("hosts.ini", HOSTS).write("group_vars/all.yml", variables);
        site
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        samples::write(self.0.path(), name, bytes);
        self
    }

    pub fn remove(&self, name: &str) -> &Self {
        std::fs::remove_file(self.0.path().join(name)).unwrap();
        self
    }

    /// The exit code, standard output and standard error.
    pub fn run(&self, arguments: &str) -> (i32, String, String) {
        let output = common::gapcheck(&self.0).args(arguments.split_whitespace()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    pub fn plan(&self, arguments: &str) -> Plan {
        self.plan_with(&format!("--installer-dir tree {arguments}"))
    }

    pub fn plan_with(&self, arguments: &str) -> Plan {
        self.plan_of("hosts.ini", arguments)
    }

    pub fn plan_of(&self, inventory: &str, arguments: &str) -> Plan {
        let (code, out, errors) = self.run(&format!("plan -i {inventory} --json - {arguments}"));
        Plan { code, json: serde_json::from_str(&out).expect(&errors) }
    }
}

pub struct Plan {
    pub code: i32,
    pub json: Value,
}

impl Plan {
    /// The addresses or names in one of its lists that this host needs.
    pub fn of(&self, host: &str, list: &str) -> Vec<&str> {
        let items = self.json[list].as_array().unwrap().iter();
        let own = items.filter(|item| item["hosts"].as_array().unwrap().contains(&host.into()));
        own.map(|item| item["url"].as_str().or(item["name"].as_str()).unwrap()).collect()
    }

    /// The exit code, and every finding in order: its cause, and words that it holds.
    #[track_caller]
    pub fn expect(&self, code: i32, expected: &[(&str, &str)]) -> &Self {
        let findings = self.json["findings"].as_array().unwrap();
        let fits = |(finding, (cause, words)): (&Value, &(&str, &str))| {
            finding["code"] == *cause && finding.to_string().contains(words)
        };
        let all_fit = findings.len() == expected.len() && findings.iter().zip(expected).all(fits);
        assert!(self.code == code && all_fit, "exit {}: {:#}", self.code, self.json["findings"]);
        self
    }
}

/// An ELF header, and the version as Kubernetes's linker leaves it.
pub fn program(architecture: &str, version: &str) -> Vec<u8> {
    let mut header = [0; 64];
    header[..6].copy_from_slice(b"\x7fELF\x02\x01");
    header[18] = if architecture == "amd64" { 62 } else { 183 };
    [&header[..], format!("v{version}\0v{version}\0").as_bytes()].concat()
}
