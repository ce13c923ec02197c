//! The images in an archive or a folder, as `docker save` and OCI tools write them.

mod members;

pub use members::{Member, Members, is_blob, may_be_document};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Image {
    /// The archive or folder that holds it.
    pub archive: String,
    /// Without digests. An OCI layout may give none, or a bare tag.
    pub names: Vec<String>,
    /// Of its index and its manifests. `docker save` keeps none.
    pub digests: Vec<String>,
    pub platforms: Vec<Platform>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Platform {
    /// As Go spells it. `None` where nothing that is there tells it.
    pub architecture: Option<String>,
    /// False when only the index names it, as it does for the platforms that an export left out.
    pub has_manifest: bool,
    /// The manifest, configuration and layers that are absent or of another size.
    pub missing: Vec<String>,
    /// Those whose content is not what their digest says.
    pub damaged: Vec<String>,
}

impl Platform {
    pub fn is_whole(&self) -> bool {
        self.missing.is_empty() && self.damaged.is_empty()
    }
}
