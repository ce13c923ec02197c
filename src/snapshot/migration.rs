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
                let variables = source.from.iter().filter(|variable| !settings.contains_key(*variable));
                let saved =
                    variables.filter_map(|old| own.values.remove(old).map(Ok).or(own.unusable.remove(old).map(Err)));
                // All go, and the first wins.
                match Vec::from_iter(saved).into_iter().next() {
                    Some(Ok(value)) => drop(own.values.insert(name.clone(), value)),
                    Some(Err(why)) => drop(own.unusable.insert(name.clone(), why)),
                    None => {}
                }
            }
        }
        settings.extend(newer);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::checks::testing::snapshot;
    use crate::facts::Readings;
    use crate::plan::{NodePlan, setting};

    #[test]
    fn a_saved_variable_becomes_its_setting_and_the_first_one_wins() {
        let mut old = snapshot(vec![(NodePlan::sample("n", &["worker"], json!({})), Readings::as_root())]);
        old.plan.profile.settings.retain(|name, _| !name.contains("ipv6"));
        let saved = json!({"ipv6_stack": true, "enable_dual_stack_networks": false, "ip6": "fd00::1"});
        old.plan.nodes[0].settings.values.extend(saved.as_object().unwrap().clone());
        old.migrate().unwrap();
        let settings = &old.plan.nodes[0].settings;
        assert_eq!(settings.is_on(setting::IPV6_STACK), Ok(true));
        assert_eq!(settings.get(setting::ADDRESS_IPV6), Ok(Some("fd00::1".into())));
        assert!(!settings.values.contains_key("enable_dual_stack_networks"));
    }
}
