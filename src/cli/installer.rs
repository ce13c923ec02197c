//! The flags that say which installer will be run, and with what.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::init;
use super::sources::Sources;
use crate::access::Login;
use crate::checks;
use crate::control::bundle;
use crate::input::tree::Tree;
use crate::input::{AccessFlags, Patterns};
use crate::model::Selection;
use crate::plan::profile::Profile;
use crate::plan::profile_file::Recognised;
use crate::plan::{Installer, Plan, profile_file};

#[derive(clap::Args)]
pub struct InstallerFlags {
    /// The installer that will be run, or a profile file of your own [default: kubernetes]
    #[arg(long, value_name = "NAME|FILE")]
    profile: Option<String>,
    /// The installer's own folder, such as a kubespray checkout; it is read and never run
    #[arg(long, value_name = "DIR")]
    installer_dir: Option<PathBuf>,
    /// A folder of files or packages, or an image archive, that must hold what is needed; may be repeated
    #[arg(long, value_name = "PATH")]
    bundle: Vec<PathBuf>,
    /// Only look whether each file is there; do not stream it through its checksum
    #[arg(long)]
    no_checksums: bool,
    /// Hold each layer in a bundle's image archives against its digest, not only against its size
    #[arg(long)]
    hash_layers: bool,
}

pub struct Planned {
    pub plan: Plan,
    pub installer: Installer,
    /// In the order of the plan's nodes.
    pub logins: Vec<Result<Login, String>>,
    /// For standard error, once it is clear that the run goes on.
    pub notes: Vec<String>,
    /// What chose the profile, where the input did or was overruled by `--installer-dir`.
    pub recognised: Option<String>,
}

impl InstallerFlags {
    /// The one that is named, or else the one whose tree is named.
    pub fn profile(&self) -> Result<Profile> {
        let load = |name| profile_file::load(name, &checks::ids_and_codes());
        let Some(folder) = &self.installer_dir else {
            return load(self.profile.as_deref().unwrap_or(profile_file::DEFAULT));
        };
        let shown = folder.display();
        ensure!(folder.is_dir(), "--installer-dir: {shown} is no folder");
        let names =
            self.profile.as_deref().map_or(profile_file::BUILT_IN.map(|(name, _)| name).to_vec(), |it| vec![it]);
        let mut lacks = Vec::new();
        for name in names {
            let profile = load(name)?;
            if profile.tree.fits(folder) {
                return Ok(profile);
            }
            lacks.extend(profile.tree.lacking_in(folder).map(|sign| format!("{sign} ({})", profile.name)));
        }
        ensure!(
            !lacks.is_empty(),
            "--installer-dir: the profile has no \"tree\" section to say what to read in {shown}"
        );
        bail!("--installer-dir: {shown} is no installer's folder: it lacks {}", lacks.join("; "))
    }

    /// The part of a selection that these flags give.
    pub fn selection(&self) -> Result<Selection> {
        self.bundle.iter().try_for_each(|path| bundle::ensure_readable(path))?;
        Ok(Selection {
            bundles: self.bundle.iter().map(|path| path.display().to_string()).collect(),
            checksums_off: self.no_checksums,
            hashes_layers: self.hash_layers,
            ..Selection::default()
        })
    }

    /// Reads the input as this installer sees it.
    pub fn plan(
        &self,
        mut profile: Profile,
        sources: &Sources,
        access: &AccessFlags,
        adding: Option<&str>,
    ) -> Result<Planned> {
        let input = sources.load()?;
        let mut notes = Vec::new();
        let mut recognised = None;
        match self.profile.is_none().then(|| profile_file::recognise(&*input)).flatten() {
            // The group names that `init` chose tell nothing of the user's installer.
            Some(Recognised::Hinted(_)) if sources.inventory.first().is_some_and(|path| init::wrote(path)) => {}
            Some(Recognised::Hinted(name)) if self.installer_dir.is_none() => notes.push(format!(
                "this looks like an inventory for {name}; --profile {name} knows what that installer repairs and refuses"
            )),
            Some(Recognised::Selected(name, sign)) => {
                let what = input.description().map_or_else(|| format!("an inventory that has {sign}"), String::from);
                if self.installer_dir.is_none() {
                    profile = profile_file::load(name, &checks::ids_and_codes())?;
                    notes.push(format!("this is {what}, so the profile is {name}; --profile names another"));
                    recognised = Some(what);
                } else if profile.name != name {
                    let implied = &profile.name;
                    notes.push(format!("--installer-dir selects the profile {implied} in place of {name}, although this is {what}"));
                    recognised = Some(format!("the folder given with --installer-dir, although this is {what}"));
                }
            }
            _ => {}
        }
        let folder = self.installer_dir.clone().or_else(|| {
            let folder = nearby(&sources.inventory).find(|folder| profile.tree.fits(folder))?;
            notes.push(format!("reading the {} in {}; --installer-dir names another", profile.name, folder.display()));
            Some(folder)
        });
        let tree = folder.map(|folder| Tree::open(&folder, &profile.tree)).transpose()?;
        let patterns = Patterns { limit: sources.limit.as_deref(), adding };
        let hosts = input.hosts(&profile.conventions(tree.as_ref(), !self.bundle.is_empty()), access, patterns)?;
        let mut plan = Plan::make(profile, &hosts)?;
        let installer = Installer::new(tree, &hosts.hosts, &mut plan);
        let logins = hosts.hosts.into_iter().map(|host| host.login).collect();
        Ok(Planned { plan, installer, logins, notes, recognised })
    }
}

/// The current folder, and then those above each inventory, nearest first.
fn nearby(inventories: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let real = inventories.iter().filter_map(|path| path.canonicalize().ok());
    let above = real.flat_map(|path| path.ancestors().map(Path::to_owned).collect::<Vec<_>>());
    std::env::current_dir().into_iter().chain(above)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_that_overrules_a_cluster_file_is_said_aloud() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let flags = InstallerFlags {
            profile: None,
            installer_dir: Some(root.join("tests/data/tree")),
            bundle: Vec::new(),
            no_checksums: false,
            hash_layers: false,
        };
        let sources =
            Sources { inventory: vec![root.join("inventory/kubekey/config-sample.yaml")], ..Sources::default() };
        let planned = flags.plan(flags.profile().unwrap(), &sources, &AccessFlags::default(), None).unwrap();
        assert!(planned.notes[0].contains("kubespray in place of kubekey"), "{:?}", planned.notes);
        assert!(planned.recognised.unwrap().ends_with("although this is a cluster file of KubeKey 3"));
    }
}
