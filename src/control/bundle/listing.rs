//! What was found in a bundle. The snapshot keeps it, so that the checks need no disk.

use serde::{Deserialize, Serialize};

use crate::facts::archive::Image;

/// A path within an archive goes on from the archive's own, as if that were a folder.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Listing {
    /// Those that are needed, or are named like one that is.
    pub files: Vec<File>,
    pub images: Vec<Image>,
    pub packages: Vec<Package>,
    pub faults: Vec<Fault>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    pub path: String,
    pub size: u64,
    /// As `sha256:...`, by each algorithm that the plan uses for this name.
    pub checksums: Vec<String>,
    /// Whether it has an ELF header.
    pub is_program: bool,
    /// From its ELF header, else from its path; as Go spells it.
    pub architecture: Option<String>,
    /// The last one in its path within the bundle, without a `v`.
    pub path_version: Option<String>,
    /// The one that is compiled into a Kubernetes program, without a `v`.
    pub built_version: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Package {
    pub path: String,
    pub is_deb: bool,
    pub name: String,
    /// `[epoch:]version[-release]`
    pub version: String,
    /// As Go spells it; `None` for one that fits all.
    pub architecture: Option<String>,
    /// Its other names, without those of libraries and the like.
    pub provides: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Fault {
    pub path: String,
    pub holds: Content,
    pub damage: Damage,
}

/// What a faulty file held, as far as could be told.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Content {
    Files,
    Images,
    Packages,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Damage {
    /// Cut short, or not what its format demands.
    Torn(String),
    /// It may be whole, but gapcheck could not look.
    Unread(String),
}

impl Listing {
    /// The fault of this file, or of an archive around it.
    pub fn fault_of(&self, path: &str) -> Option<&Fault> {
        self.faults.iter().find(|fault| is_within(path, &fault.path))
    }

    /// Drops all that was found in a member which turned out to be cut off with its archive.
    pub(super) fn forget(&mut self, member: &str) {
        self.files.retain(|file| !is_within(&file.path, member));
        self.images.retain(|image| !is_within(&image.archive, member));
        self.packages.retain(|package| !is_within(&package.path, member));
        self.faults.retain(|fault| !is_within(&fault.path, member));
    }
}

pub fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
