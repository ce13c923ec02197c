//! A `Fix` as data for the playbook's fixed tasks.

use crate::model::Fix;
use crate::util::secret::{MASK, redact};

/// In the order of the tasks. sudo is slow until the node's name resolves, a dead repository stops every install, a
/// package can bring a module, and a module brings its sysctls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    HostsEntry,
    YumRepository,
    AptSource,
    FstabSwap,
    Unit,
    Swap,
    FirewalldPort,
    Package,
    Module,
    Sysctl,
}

macro_rules! variable_and_tasks {
    ($name:literal) => {
        ($name, include_str!(concat!("tasks/", $name, ".yml")))
    };
}

impl Kind {
    /// The key under which a host's repairs of this kind are listed, and the tasks that read it.
    pub fn parts(self) -> (&'static str, &'static str) {
        match self {
            Self::HostsEntry => variable_and_tasks!("hosts_entries"),
            Self::YumRepository => variable_and_tasks!("yum_repositories_off"),
            Self::AptSource => variable_and_tasks!("apt_sources_off"),
            Self::Swap => variable_and_tasks!("swap_off"),
            Self::FstabSwap => variable_and_tasks!("fstab_swap_off"),
            Self::Unit => variable_and_tasks!("masked_units"),
            Self::FirewalldPort => variable_and_tasks!("firewalld_ports"),
            Self::Package => variable_and_tasks!("packages"),
            Self::Module => variable_and_tasks!("modules"),
            Self::Sysctl => variable_and_tasks!("sysctls"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Repair {
    pub kind: Kind,
    pub fields: Vec<(&'static str, String)>,
}

impl Repair {
    /// `None` when a value could be taken for more than it is: an option, a wildcard, a second line, a path elsewhere.
    pub fn of(fix: &Fix) -> Option<Self> {
        let (kind, fields) = match fix {
            Fix::SwapOff => (Kind::Swap, vec![]),
            Fix::CommentOutFstabSwap => (Kind::FstabSwap, vec![]),
            Fix::MaskUnit { unit } => (Kind::Unit, vec![("name", word(unit, r":@\")?)]),
            Fix::DisableYumRepository { file, id } => {
                (Kind::YumRepository, vec![("file", path(file)?), ("id", word(id, ":$")?)])
            }
            Fix::DisableAptSource { file, line } => {
                (Kind::AptSource, vec![("file", path(file)?), ("pattern", pattern(line)?)])
            }
            Fix::HostsEntry { address, name } => {
                let address = address.parse::<std::net::IpAddr>().ok()?.to_string();
                (Kind::HostsEntry, vec![("address", address), ("name", word(name, "")?)])
            }
            Fix::LoadModule { name } => (Kind::Module, vec![("name", word(name, "")?)]),
            Fix::Sysctl { key, value } => (Kind::Sysctl, vec![("key", word(key, "/")?), ("value", word(value, " ,")?)]),
            Fix::OpenFirewalldPort { port, protocol } => {
                (Kind::FirewalldPort, vec![("port", format!("{port}/{protocol}"))])
            }
            Fix::InstallPackage { name } => (Kind::Package, vec![("name", word(name, "+:=~")?)]),
        };
        Some(Self { kind, fields })
    }
}

fn word(text: &str, also: &str) -> Option<String> {
    let fits = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c) || also.contains(c);
    let is_word = text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_') && text.chars().all(fits);
    (is_word && !text.contains("..") && redact(text) == text).then(|| text.to_owned())
}

/// Ansible expands `$NAME` in a path, even an unsafe one.
fn path(text: &str) -> Option<String> {
    let is_plain = !text.contains(|c: char| c.is_control() || c == '$') && !text.contains("/../");
    (text.starts_with('/') && is_plain && redact(text) == text).then(|| text.to_owned())
}

/// A regular expression for the line. One with a password in it stays out of the playbook.
fn pattern(line: &str) -> Option<String> {
    let words: Vec<String> = line.split_whitespace().map(regex::escape).collect();
    (!words.is_empty() && redact(line) == line && !line.contains(MASK)).then(|| words.join(r"[ \t]+"))
}
