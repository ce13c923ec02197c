//! A system package that the installer will ask yum, dnf or apt for.

use regex::regex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Package {
    /// As the manager is given it: `socat`, `kubelet-1.20.1`, `docker-ce-3:26.1.4-1.el9` or `kubelet=1.20.1-00`.
    pub spec: String,
    /// It may be a capability that another package provides.
    pub name: String,
    /// The rest of `spec`. It may lack the epoch and the release, and may hold `*`.
    pub version: Option<String>,
    /// The variable that gives the version, for a remedy.
    pub variable: Option<String>,
    /// The ids of the added repositories that it is taken from. yum enables them for this install alone.
    pub repositories: Vec<String>,
    /// True when it is installed after the `later_edits` of the repository files.
    pub is_later: bool,
}

impl Package {
    /// A manager would take anything else for an option.
    pub fn is_valid(spec: &str) -> bool {
        !spec.is_empty() && !spec.starts_with('-') && !spec.contains(['\n', '\\'])
    }

    /// Tells the name from the version. `is_deb` is for apt, where only `=` starts a version.
    pub fn parse(spec: &str, is_deb: bool) -> Self {
        // A name may have a part that starts with a digit, as `java-1.8.0-openjdk` and `lua-5` have.
        let rpm = regex!(r"^([^\s/(]+?)-((?:\d+:)?\d+\.[\d*][^-\s]*(?:-[\d*][^-\s]*)?)$");
        let pinned = match is_deb {
            true => spec.split_once('=').filter(|(name, _)| !name.ends_with(['<', '>'])),
            false => rpm.captures(spec).map(|found| found.extract().1.into()),
        };
        let (name, version) = pinned.map_or((spec, None), |(name, version)| (name, Some(version.to_owned())));
        Self { spec: spec.to_owned(), name: name.to_owned(), version, ..Self::default() }
    }

    /// Whether a package of this name with this `[epoch:]version[-release]` is the one that is asked for.
    pub fn accepts(&self, found: &str) -> bool {
        let Some(wanted) = &self.version else { return true };
        let matches = |wanted: &str, found: &str| wildmatch::WildMatch::new(wanted).matches(found);
        if self.spec.contains('=') {
            return matches(wanted, found);
        }
        let ((wanted_epoch, wanted), (epoch, found)) = (split_epoch(wanted), split_epoch(found));
        let without_release = found.rsplit_once('-').map_or(found, |(version, _)| version);
        wanted_epoch.zip(epoch).is_none_or(|(wanted, found)| wanted == found)
            && (matches(wanted, found) || matches(wanted, without_release))
    }
}

fn split_epoch(version: &str) -> (Option<&str>, &str) {
    version.split_once(':').map_or((None, version), |(epoch, rest)| (Some(epoch), rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_told_from_the_name() {
        for (spec, name, version) in [
            ("conntrack-tools", "conntrack-tools", None),
            ("java-1.8.0-openjdk", "java-1.8.0-openjdk", None),
            ("kubernetes-cni-1.4.0", "kubernetes-cni", Some("1.4.0")),
            ("docker-ce-cli-1:26.1.4-1.el9", "docker-ce-cli", Some("1:26.1.4-1.el9")),
            ("containerd.io-1.6.32-3.1.el9", "containerd.io", Some("1.6.32-3.1.el9")),
            ("docker-ce-20.10.*", "docker-ce", Some("20.10.*")),
        ] {
            let package = Package::parse(spec, false);
            assert_eq!((&*package.name, package.version.as_deref()), (name, version));
        }
        assert_eq!(Package::parse("libdb-5.3", true).version, None);
        assert_eq!(Package::parse("kubelet=1.20.1-00", true).version.unwrap(), "1.20.1-00");
    }

    #[test]
    fn rpm_lets_the_epoch_and_the_release_be_left_out_and_apt_does_not() {
        let rpm = |spec, found| Package::parse(spec, false).accepts(found);
        assert!(rpm("a-1.20.1", "1.20.1-0") && rpm("a-1.20.1", "3:1.20.1-0") && rpm("a-3:1.2-1.el9", "1.2-1.el9"));
        assert!(!rpm("a-1.20.1", "1.20.10-0") && !rpm("a-1.2-1.el9", "1.2-1.el8") && !rpm("a-3:1.2", "1:1.2-1"));
        let deb = |spec, found| Package::parse(spec, true).accepts(found);
        assert!(deb("a=1.2-00", "1.2-00") && deb("a=5:26.1.*", "5:26.1.4-1") && deb("a", "7"));
        assert!(!deb("a=1.2", "1.2-00") && !deb("a=1.2-00", "5:1.2-00"));
    }
}
