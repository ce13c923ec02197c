//! What Ansible would gather from a node, under its own names, as far as gapcheck knows it.

use serde_json::Value as Json;

use crate::input::value::{Map, Value};

/// By the ID of os-release: Ansible's name for the distribution, and for its family.
const DISTRIBUTIONS: [(&str, &str, &str); 17] = [
    ("almalinux", "AlmaLinux", "RedHat"),
    ("amzn", "Amazon", "RedHat"),
    ("anolis", "Anolis", "RedHat"),
    ("centos", "CentOS", "RedHat"),
    ("debian", "Debian", "Debian"),
    ("euleros", "EulerOS", "RedHat"),
    ("fedora", "Fedora", "RedHat"),
    ("flatcar", "Flatcar", "Flatcar"),
    ("kylin", "Kylin Linux Advanced Server", "RedHat"),
    ("ol", "OracleLinux", "RedHat"),
    ("openeuler", "openEuler", "RedHat"),
    ("opensuse-leap", "openSUSE Leap", "Suse"),
    ("opensuse-tumbleweed", "openSUSE Tumbleweed", "Suse"),
    ("rhel", "RedHat", "RedHat"),
    ("rocky", "Rocky", "RedHat"),
    ("sles", "SLES", "Suse"),
    ("ubuntu", "Ubuntu", "Debian"),
];

const CODE_NAMES: [(&str, &str, &str); 11] = [
    ("debian", "9", "stretch"),
    ("debian", "10", "buster"),
    ("debian", "11", "bullseye"),
    ("debian", "12", "bookworm"),
    ("debian", "13", "trixie"),
    ("ubuntu", "16.04", "xenial"),
    ("ubuntu", "18.04", "bionic"),
    ("ubuntu", "20.04", "focal"),
    ("ubuntu", "22.04", "jammy"),
    ("ubuntu", "24.04", "noble"),
    ("ubuntu", "26.04", "resolute"),
];

/// A fact that is not here is unknown to templates, never undefined.
#[derive(Clone)]
pub struct AnsibleFacts(pub(super) Map);

impl Default for AnsibleFacts {
    fn default() -> Self {
        let mut facts = Self(Map::new());
        facts.set("system", "Linux");
        facts
    }
}

impl AnsibleFacts {
    /// `name` is without `ansible_`.
    pub fn set(&mut self, name: &str, value: impl Into<Json>) {
        self.0.insert(format!("ansible_{name}").as_str().into(), Value::literal(&value.into()));
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.0.get(format!("ansible_{name}").as_str())?.as_str()
    }

    /// The IDs that `set_distribution` knows.
    pub fn distributions() -> impl Iterator<Item = &'static str> + Clone {
        DISTRIBUTIONS.iter().map(|(id, ..)| *id)
    }

    pub fn knows(id: &str) -> bool {
        Self::distributions().any(|known| known == id)
    }

    /// No fact of Ansible's: a profile gives it as the result of the task that reads this file.
    pub fn set_os_release(&mut self, text: &str) {
        self.set("os_release_lines", Vec::from_iter(text.lines()));
    }

    /// No fact of Ansible's either: of `dockerd` and `containerd`, those that run.
    pub fn set_running_runtimes(&mut self, names: &[&str]) {
        self.set("running_runtimes", names);
    }

    /// For a node that is not asked, and so is taken to be fresh.
    pub fn assume_distribution(&mut self, id: &str, version: &str) {
        self.set_running_runtimes(&[]);
        self.set_distribution(id, version);
        // Tasks look for these lines, quotes and all.
        self.set_os_release(&match id {
            "debian" | "ubuntu" | "fedora" | "flatcar" => format!("ID={id}"),
            "openeuler" => "ID=\"openEuler\"".to_owned(),
            _ => format!("ID=\"{id}\""),
        });
        let is_it = |(own, number, _): &&(&str, &str, &str)| {
            *own == id && format!("{version}.").starts_with(&format!("{number}."))
        };
        if let Some((.., name)) = CODE_NAMES.iter().find(is_it) {
            self.set("distribution_release", *name);
        }
    }

    /// From the ID and VERSION_ID of os-release.
    pub fn set_distribution(&mut self, id: &str, version: &str) {
        let Some((_, name, family)) = DISTRIBUTIONS.iter().find(|(known, ..)| *known == id) else { return };
        let version = version.trim_start_matches('V');
        let major = version.split('.').next().unwrap_or_default();
        self.set("distribution", *name);
        self.set("os_family", *family);
        self.set("distribution_version", version);
        self.set("distribution_major_version", major);
        if *family != "Debian" {
            // Ansible has a word from the release's title here, on which no task relies.
            self.set("distribution_release", "NA");
        }
        match *family {
            "Debian" => self.set("pkg_mgr", "apt"),
            "Suse" => self.set("pkg_mgr", "zypper"),
            "RedHat" => self.set("pkg_mgr", if matches!(major, "2" | "6" | "7") { "yum" } else { "dnf" }),
            _ => {}
        }
    }
}
