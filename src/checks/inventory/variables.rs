//! Variables that the installer cannot work with.

use indexmap::IndexMap;

use crate::checks::placeholder;
use crate::checks::preflight::assert_error;
use crate::model::Fact;
use crate::plan::requirements::Assert;
use crate::plan::{NodePlan, Plan, role};
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

fn hosts_line(nodes: &[&NodePlan]) -> String {
    format!("on {}", some_of(nodes.iter().map(|node| &node.name), 5))
}

pub fn placeholders(plan: &Plan) -> Vec<Verdict> {
    let mut places: IndexMap<&str, (&str, Vec<&NodePlan>)> = IndexMap::new();
    for node in plan.nodes.iter().filter(|node| !node.is_outside()) {
        let in_login = placeholder::in_text(&node.login.address).map(|found| ("ansible_host", found));
        let values = node.settings.values.iter().filter(|(name, _)| !name.starts_with(&Assert::setting("")));
        let in_settings = values.filter_map(|(name, value)| Some((name.as_str(), placeholder::within(value)?)));
        for (name, placeholder) in in_settings.chain(in_login) {
            places.entry(name).or_insert((placeholder, Vec::new())).1.push(node);
        }
    }
    let finding = |(name, (placeholder, nodes)): (&str, (&str, Vec<&NodePlan>))| {
        let what = match plan.profile.settings.get(name) {
            Some(source) if source.from.is_empty() => format!("the setting {name}"),
            Some(source) => format!("the setting {name} ({})", source.from.join(" or ")),
            None => name.to_owned(),
        };
        let remedy =
            format!("# Search the inventory and its variables for {placeholder}, and put in the site's value.");
        Verdict::fail(format!("{what} still holds a sample's {placeholder}"), remedy).evidence([hosts_line(&nodes)])
    };
    places.into_iter().map(finding).collect()
}

pub fn broken_asserts(plan: &Plan) -> Fact<Vec<Verdict>> {
    let mut found = Vec::new();
    for (name, assert) in &plan.profile.requirements.asserts {
        let setting = Assert::setting(name);
        let members = || plan.nodes.iter().filter(|node| node.has_any(role::MEMBERS));
        let broken: Vec<&NodePlan> = members().filter(|node| node.settings.values.contains_key(&setting)).collect();
        if let Some(first) = broken.first() {
            let message = first.settings.named::<String>(&setting)?.unwrap_or_default();
            let verdict = match assert.warn_only {
                true => Verdict::risk(message, &assert.remedy),
                false => assert_error(&first.settings, message, &assert.remedy)?,
            };
            found.push(verdict.evidence([hosts_line(&broken)]));
        } else if let Some(why) = members().find_map(|node| node.settings.unusable.get(&setting)) {
            let cause = why.split_once(": ").map_or(why.as_str(), |(_, cause)| cause);
            found.push(Verdict::unverified(format!("cannot work out the assert {name}: {cause}")));
        }
    }
    Ok(found)
}
