//! Brings a snapshot that an earlier release saved to the shape that the checks expect today.

use anyhow::Result;

use super::Snapshot;
use crate::plan::profile_file;

/// The one probe that had a representative while there was only `delegate` to name it.
const PACKAGE_TRIAL: &str = "package-trial";

impl Snapshot {
    pub(super) fn migrate(&mut self) -> Result<()> {
        for node in self.nodes.iter_mut().flatten() {
            node.representatives.extend(node.delegate.take().map(|index| (PACKAGE_TRIAL.to_owned(), index)));
        }
        self.name_variables_as_settings()
    }

    /// Before a variable had a setting, its value was saved under its own name.
    fn name_variables_as_settings(&mut self) -> Result<()> {
        let settings = &mut self.plan.profile.settings;
        let mut newer = profile_file::load(profile_file::DEFAULT, &[])?.settings;
        newer.retain(|name, _| !settings.contains_key(name));
        for own in self.plan.nodes.iter_mut().map(|node| &mut node.settings) {
            for (name, source) in &newer {
                // The first variable wins, so it is moved last.
                for variable in source.from.iter().rev().filter(|variable| !settings.contains_key(*variable)) {
                    if let Some(value) = own.values.remove(variable) {
                        own.unusable.remove(name);
                        own.values.insert(name.clone(), value);
                    } else if let Some(why) = own.unusable.remove(variable) {
                        own.unusable.insert(name.clone(), why);
                    }
                }
            }
        }
        settings.extend(newer);
        Ok(())
    }
}
