//! Lists what `--bundle` names, and the installer's own folders. Archives are streamed, and never unpacked.

pub mod listing;
pub mod names;
mod package;
mod program;
#[cfg(test)]
pub mod samples;
mod scan;
mod stream;
#[cfg(test)]
mod tests;
mod walk;
mod wanted;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use listing::Listing;
use serde::{Deserialize, Serialize};
use wanted::Wanted;

use super::local;
use crate::facts::Readings;
use crate::facts::system::os::go_architecture;
use crate::model::{Fact, Selection};
use crate::plan::Plan;
use crate::plan::supply::Supply;
use crate::util::interrupt;

const KEY: &str = "bundle";

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Bundle {
    /// Of the paths that the user named.
    pub given: Option<Listing>,
    /// Of the installer's own folders, with paths as its profile writes them.
    pub own: Option<Listing>,
    /// The control machine's, as Go spells it.
    pub control_architecture: String,
}

/// Refuses what cannot be a bundle, before any node is contacted.
pub fn ensure_readable(path: &Path) -> Result<()> {
    let context = || format!("--bundle: cannot read {}", path.display());
    let metadata = path.metadata().with_context(context)?;
    ensure!(metadata.is_dir() || metadata.is_file(), "--bundle: {} is neither a file nor a folder", path.display());
    std::fs::File::open(path).map(drop).with_context(context)
}

impl Bundle {
    /// `supplies` say which files matter. `progress` counts bytes.
    pub fn list(plan: &Plan, selection: &Selection, supplies: &[&Supply], progress: &ProgressBar) -> Self {
        let wanted = Wanted::of(supplies, !selection.checksums_off, selection.hashes_layers);
        let list = |roots: Vec<(PathBuf, String)>| (!roots.is_empty()).then(|| walk::list(&roots, &wanted, progress));
        let folders: BTreeSet<&String> = supplies.iter().flat_map(|supply| &supply.shipped.folders).collect();
        let on_disk = |folder: &String| {
            let top = plan.tree.as_ref().map(|tree| &*tree.path).or(folder.starts_with('/').then_some("/"))?;
            Some((Path::new(top).join(folder), folder.clone()))
        };
        // A file in a folder that is read too would be listed twice.
        let is_inner = |path: &String| folders.iter().any(|outer| *outer != path && listing::is_within(path, outer));
        let folders = folders.iter().copied().filter(|path| !is_inner(path));
        Self {
            given: list(selection.bundles.iter().map(|path| (path.into(), path.clone())).collect()),
            own: list(folders.filter_map(on_disk).collect()),
            control_architecture: go_architecture(std::env::consts::ARCH).to_owned(),
        }
    }

    pub fn read(readings: &Readings) -> Fact<Self> {
        local::kept(readings, KEY)
    }

    /// Where the installer's own files are looked for.
    pub fn shipped(&self) -> Option<&Listing> {
        self.own.as_ref().or(self.given.as_ref())
    }

    pub fn listings(&self) -> impl Iterator<Item = &Listing> + Clone {
        self.given.iter().chain(&self.own)
    }
}

/// Runs when the nodes are done, since what is needed depends on their systems.
pub fn gather(
    plan: &Plan,
    selection: &Selection,
    supplies: &[&Supply],
    progress: &ProgressBar,
    readings: &mut Readings,
) {
    local::isolated(readings, |readings| match Bundle::list(plan, selection, supplies, progress) {
        _ if interrupt::requested() => local::keep_unfinished(KEY, readings),
        bundle => local::keep(KEY, &bundle, readings),
    });
}
