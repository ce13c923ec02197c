//! The sources, keys and proxies that the installer will give apt.

use super::sources::Source;
use crate::facts::packages::staging::Staging;
use crate::plan::supply::{AddedRepository, PackageSetup};

impl Staging {
    pub fn for_apt(setup: &PackageSetup, sources: &[Source]) -> Self {
        let mut staging = Self::default();
        staging.add_environment(setup.environment.as_ref());
        for (scheme, url) in &setup.apt_proxies {
            staging.add(format!("proxy-{scheme}"), format!("Acquire::{scheme}::proxy \"{url}\";"));
        }
        let added = || sources.iter().filter_map(|source| Some((source.added.as_ref()?, source.text.clone()?)));
        let key = |(it, _): (&AddedRepository, _)| Some(format!("{} {}", Self::key_name(it), it.key.as_ref()?));
        let lines: [Vec<String>; 2] = [added().map(|(_, line)| line).collect(), added().filter_map(key).collect()];
        for (name, lines) in ["added.list", "keys"].into_iter().zip(lines).filter(|(_, lines)| !lines.is_empty()) {
            staging.add(name, lines.join("\n"));
        }
        staging
    }

    /// A word that is fit for a file's name.
    pub fn key_name(repository: &AddedRepository) -> String {
        repository.id.replace(|c: char| !c.is_ascii_alphanumeric(), "-")
    }
}
