//! What the installer will fetch for one node.

use serde::{Deserialize, Serialize};

use super::objection::Objection;
use super::package::Package;
use super::package_setup::PackageSetup;
use super::shipped::Shipped;
use crate::util::secret::Secret;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Supply {
    pub files: Vec<File>,
    pub images: Vec<Image>,
    /// Files that the user must bring along, and that nothing fetches on site.
    #[serde(skip)]
    pub carried: Vec<File>,
    /// The image repositories that the profile knows to be in use, also where no image is known.
    pub registries: Vec<Repository>,
    pub fetcher: Fetcher,
    /// True when the tree or the profile gives the whole lists. Otherwise they hold what the inventory alone tells.
    pub is_complete: bool,
    /// The variables for the addresses of files that the inventory leaves to the installer. Empty with a tree.
    pub unset_addresses: Vec<String>,
    /// Whether the inventory sets the address of any file.
    pub sets_addresses: bool,
    /// What the lists may lack, because it could not be worked out.
    pub gaps: Vec<Gap>,
    pub packages: Vec<Package>,
    pub package_setup: PackageSetup,
    pub package_gaps: Vec<Gap>,
    /// What it takes from its own folders.
    pub shipped: Shipped,
    /// The installer's assertions that stop at this node. `None` when no playbook was followed.
    pub objections: Option<Vec<Objection>>,
}

impl Supply {
    /// The files and images of a host that fetches for these nodes, and needs none itself.
    pub fn for_all<'a>(nodes: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Self { is_complete: true, ..Self::default() };
        for node in nodes {
            all.is_complete &= node.is_complete;
            all.sets_addresses |= node.sets_addresses;
            extend(&mut all.files, node.files.iter().map(|file| File { is_for_others: true, ..file.clone() }));
            extend(&mut all.images, node.images.iter().map(|image| Image { is_for_others: true, ..image.clone() }));
            extend(&mut all.registries, node.registries.iter().cloned());
        }
        all
    }
}

fn extend<T: PartialEq>(all: &mut Vec<T>, more: impl Iterator<Item = T>) {
    for item in more {
        if !all.contains(&item) {
            all.push(item);
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct File {
    /// The installer's name for it, such as `kubelet`.
    pub name: String,
    /// Without its user and password.
    pub url: String,
    /// The variable that gives the address, for a remedy.
    pub variable: Option<String>,
    /// False when that is the installer's own address, which is a public one.
    pub is_set: bool,
    /// `sha256:` or `sha512:`, and lower-case hexadecimal.
    pub checksum: Option<String>,
    /// Where the node keeps it. One that is there with the right checksum is not fetched.
    pub destination: Option<String>,
    /// `user:password`. It is never saved.
    #[serde(skip)]
    pub login: Option<Secret>,
    pub has_login: bool,
    /// True when the installer is told to fetch nothing, and expects it at its destination.
    pub is_preloaded: bool,
    /// True when this node only fetches it for others.
    pub is_for_others: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Image {
    /// The installer's name for it, such as `coredns`.
    pub name: String,
    /// As the installer pulls it: `host/path:tag` or `host/path@digest`. The inventory may have made it malformed.
    pub reference: String,
    /// The variable that gives the repository, for a remedy.
    pub variable: Option<String>,
    /// True when the installer leaves the pull to the kubelet, which needs none if the node holds the image.
    pub is_preloaded: bool,
    /// True when it is outside the installer's own list, and only a pod of an add-on needs it.
    pub is_later: bool,
    /// True when the tag is that of the installer's latest release, and another release pulls another.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub tag_may_differ: bool,
    /// True when this node only fetches it for others.
    pub is_for_others: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Repository {
    /// `host[:port][/path]`, unless the inventory has made it malformed.
    pub address: String,
    pub variable: String,
    /// False for the installer's default, which is a public registry.
    pub is_set: bool,
}

/// Who contacts the servers for a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fetcher {
    #[default]
    Itself,
    /// Another host of the inventory, whose own lists then hold these items too.
    Host(String),
    /// The control machine, as the user.
    Control,
}

/// An item that could not be worked out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Gap {
    pub name: String,
    /// The file and line that define it, where they are known.
    pub place: Option<String>,
    pub cause: String,
    /// True when the installer will stop at the same place. Otherwise the limit is gapcheck's.
    pub stops_installer: bool,
    /// False for a file, and for an entry that could be either.
    #[serde(default)]
    pub is_image: bool,
}
