//! The `supply` section of a profile.

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::package_rules::PackageRules;

/// An entry has `enabled` and `groups`. With `container` it is the image `repo`, with `tag` or `sha256` if it has one.
/// Otherwise it is the file at `url`, with `dest`, `checksum` or `sha256`, `username` and `password`. Each may be a template.
///
/// The profile's own may also have `like`, an entry of the tree that gives the keys which it lacks; `if_role`, a role
/// that the tree must have; and `later`, for an image that only a pod of an add-on needs; `usual_tag`, for one whose
/// tag depends on the installer's release; and `carried`, for a file that the user brings. `url` may give a list.
pub type Entries = IndexMap<String, Map<String, Value>>;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    /// The tree's variable that maps names to entries.
    pub table: Option<String>,
    /// What stands for the table when there is no tree.
    pub without_tree: Entries,
    /// True when `without_tree` is the whole list.
    pub is_complete: bool,
    /// What the installer fetches beyond the table.
    pub further: Entries,
    /// A group of the entries -> other groups that the installer takes for it.
    pub groups: IndexMap<String, Vec<String>>,
    /// The variables that move files to another server. `*` stands for any text.
    pub address_variables: Vec<String>,
    /// The variable of an image repository -> the condition under which it is used.
    pub registries: IndexMap<String, String>,
    /// A template: the one host that fetches for all, `localhost` for the control machine, or nothing.
    pub fetched_by: Option<String>,
    /// A template: the folder in which that host keeps the files.
    pub cache: Option<String>,
    /// The conditions under which the installer leaves out its fetches of files, and of images.
    pub skips_files: Option<String>,
    pub skips_images: Option<String>,
    /// The entries that other roles fetch even then.
    pub never_skipped: Vec<String>,
    pub packages: PackageRules,
}
