//! `$releasever`, `$basearch` and the site's own variables.

use std::collections::BTreeMap;

use regex::{Captures, Regex, regex};

use crate::facts::Readings;
use crate::facts::packages::installed::Installed;
use crate::facts::packages::manager::Manager;
use crate::facts::system::os;
use crate::model::Fact;

pub const ENVIRONMENT: &str = "repo:environment";
const DNF_RELEASE_CAPABILITIES: [&str; 5] = [
    "system-release(releasever)",
    "system-release",
    "distribution-release(releasever)",
    "distribution-release",
    "redhat-release",
];

#[derive(Debug)]
pub struct Variables {
    values: BTreeMap<String, String>,
    pub manager: Manager,
}

impl Variables {
    pub fn none(manager: Manager) -> Self {
        Self { values: BTreeMap::new(), manager }
    }

    /// `release_capabilities` is yum's `distroverpkg`.
    pub fn read(
        readings: &Readings,
        manager: Manager,
        folders: &[String],
        release_capabilities: &[String],
    ) -> Fact<Self> {
        let mut values = BTreeMap::new();
        let arch = os::architecture(readings)?;
        values.insert("arch".to_owned(), arch.to_owned());
        values.insert("basearch".to_owned(), base_architecture(arch).to_owned());
        // It is asked for only where an address has a variable that nothing else defines.
        let environment = if readings.raw(ENVIRONMENT).is_ok() { readings.output(ENVIRONMENT)? } else { "" };
        let mut assignments = vec![environment];
        for folder in folders {
            assignments.push(readings.output(&format!("repo:variables:{folder}"))?);
        }
        for (name, value) in assignments.into_iter().flat_map(str::lines).filter_map(|line| line.split_once('=')) {
            let name = name.trim_start_matches("DNF_VAR_");
            values
                .insert(if manager == Manager::Yum { name.to_lowercase() } else { name.to_owned() }, value.to_owned());
        }
        if !values.contains_key("releasever") {
            Installed::read(readings)?;
            let capabilities = match manager {
                Manager::Yum if release_capabilities.is_empty() => vec!["system-release(releasever)", "redhat-release"],
                Manager::Yum => release_capabilities.iter().map(String::as_str).collect(),
                _ => DNF_RELEASE_CAPABILITIES.to_vec(),
            };
            let release = release_version(readings.output("repo:release")?, &capabilities);
            values.extend(release.map(|release| ("releasever".to_owned(), release.to_owned())));
        }
        if let Some(release) = values.get("releasever").cloned().filter(|_| manager != Manager::Yum) {
            let (major, minor) = release.split_once('.').unwrap_or((&release, ""));
            values.entry("releasever_major".into()).or_insert(major.to_owned());
            values.entry("releasever_minor".into()).or_insert(minor.to_owned());
        }
        Ok(Self { values, manager })
    }

    /// An unknown variable stays as it is written, as it does for the manager.
    pub fn expand(&self, text: &str) -> String {
        let replace = |found: &Captures| {
            let value = match (found.get(1), found.get(2), self.manager) {
                (Some(name), _, Manager::Yum) => self.values.get(&name.as_str().to_lowercase()),
                (Some(name), ..) | (_, Some(name), Manager::Dnf | Manager::Dnf5) => self.values.get(name.as_str()),
                _ => return found[0].to_owned(),
            };
            let is_set = value.is_some_and(|value| !value.is_empty());
            match (found.get(3).map(|operator| operator.as_str()), is_set) {
                (Some("-"), false) | (Some("+"), true) => self.expand(&found[4]),
                (Some("+"), false) => String::new(),
                _ => value.map_or(&found[0], String::as_str).to_owned(),
            }
        };
        reference().replace_all(text, replace).into_owned()
    }
}

/// The first variable that is left in expanded text.
pub fn unresolved(text: &str) -> Option<&str> {
    reference().find(text).map(|found| found.as_str())
}

fn base_architecture(arch: &str) -> &str {
    match arch {
        "i486" | "i586" | "i686" => "i386",
        "armv7l" | "armv7hl" => "armhfp",
        _ => arch,
    }
}

/// The capability's own version counts, unless the package is named after it.
fn release_version<'a>(provides: &'a str, capabilities: &[&str]) -> Option<&'a str> {
    capabilities.iter().find_map(|wanted| {
        provides.lines().find_map(|line| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [_, name, _, capability, version] if capability == *wanted && name != capability => Some(version),
            [_, _, version, capability, ..] if capability == *wanted => Some(version),
            _ => None,
        })
    })
}

fn reference() -> &'static Regex {
    regex!(r"\$(?:([0-9A-Za-z_]+)|\{([0-9A-Za-z_]+)(?::([-+])([^}]*))?\})")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expanded(text: &str, manager: Manager) -> String {
        Variables { values: [("x".to_owned(), "1".to_owned())].into(), manager }.expand(text)
    }

    #[test]
    fn only_dnf_knows_braces_and_only_yum_ignores_case() {
        let text = "$x/${x}/$X/$x_y/${no:-d$x}/${x:+e}/${no:+e}";
        assert_eq!(expanded(text, Manager::Dnf), "1/1/$X/$x_y/d1/e/");
        assert_eq!(expanded("$x/${x}/$X", Manager::Yum), "1/${x}/1");
    }

    #[test]
    fn the_release_is_the_version_of_the_capability_or_else_of_its_package() {
        let provides = "= rocky-release 9.4 system-release 9.4-1.el9\n= rocky-release 9.4 system-release(releasever) 9\n\
                        = centos-release 7 centos-release 7-9.2009\n= kylin-release 10 redhat-release \n";
        assert_eq!(release_version(provides, &DNF_RELEASE_CAPABILITIES), Some("9"));
        assert_eq!(release_version(provides, &["centos-release"]), Some("7"));
        assert_eq!(release_version(provides, &["redhat-release"]), Some("10"));
        assert_eq!(release_version(provides, &["other"]), None);
    }

    #[test]
    fn the_script_asks_for_the_distroverpkg_of_either_main_file() {
        for name in ["yum.conf", "yum/yum.conf"] {
            let folder = tempfile::tempdir().unwrap();
            std::fs::create_dir(folder.path().join("yum")).unwrap();
            std::fs::write(folder.path().join(name), "[main]\ndistroverpkg = a,b\n").unwrap();
            let script = crate::facts::packages::LOCAL.script.replace("/etc/", "./");
            let script =
                script + "\nrepo_query_rpm() { shift 3; echo = \"$@\"; }; repo_manager=yum; repo_release_packages";
            let output = std::process::Command::new("sh").args(["-c", &script]).current_dir(folder.path()).output();
            let asked = String::from_utf8(output.unwrap().stdout).unwrap();
            assert!(asked.contains("--whatprovides a b "), "{name}: {asked}");
        }
    }
}
