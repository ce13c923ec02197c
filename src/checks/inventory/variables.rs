//! Variables that the installer cannot work with.

use indexmap::IndexMap;

use crate::checks::placeholder;
use crate::checks::preflight::enforced_by_assert;
use crate::model::{Fact, Finding, Findings, Message, causes, msg};
use crate::plan::requirements::{Assert, AssertKind};
use crate::plan::{NodePlan, Plan, role, setting};

causes!(PlaceholderLeft, AssertFalse, AssertUnevaluated);

fn hosts_line(nodes: &[&NodePlan]) -> Message {
    msg!("on {hosts}", hosts = Message::some_of(nodes.iter().map(|node| &node.name), 5))
}

pub fn placeholders(plan: &Plan) -> Findings {
    let mut places: IndexMap<&str, (&str, Vec<&NodePlan>)> = IndexMap::new();
    for node in plan.nodes.iter().filter(|node| !node.is_outside()) {
        let in_login = placeholder::in_text(&node.login.address)
            .map(|found| (if node.uses_ansible() { "ansible_host" } else { "a host's address" }, found));
        let values = node.settings.values.iter().filter(|(name, _)| !is_made_of_others(name));
        let in_settings = values.filter_map(|(name, value)| Some((name.as_str(), placeholder::within(value)?)));
        let in_settings: Vec<_> = in_settings.collect();
        let is_named = |variable: &str| {
            let sources = in_settings.iter().filter_map(|(name, _)| plan.profile.settings.get(*name));
            sources.flat_map(|source| &source.from).any(|path| path.split('.').next() == Some(variable))
        };
        let in_variables = node.unfilled.iter().map(|(variable, found)| (variable.as_str(), found.as_str()));
        let in_variables = in_variables.filter(|(variable, _)| !is_named(variable));
        for (name, placeholder) in in_settings.iter().copied().chain(in_login).chain(in_variables) {
            places.entry(name).or_insert((placeholder, Vec::new())).1.push(node);
        }
    }
    let finding = |(name, (placeholder, nodes)): (&str, (&str, Vec<&NodePlan>))| {
        let what = match plan.profile.settings.get(name) {
            Some(source) if source.from.is_empty() => msg!("the setting {name}", name),
            Some(source) => {
                let variables = source.from.iter().map(Message::verbatim);
                let variables = variables.reduce(|one, other| msg!("{one} or {other}", one, other));
                msg!("the setting {name} ({variables})", name, variables = Message::join(variables, ""))
            }
            None => Message::verbatim(name),
        };
        let message = msg!("{what} still holds a sample's {placeholder}", what, placeholder);
        let remedy = msg!(
            "# Search the inventory and its variables for {placeholder}, and put in the site's value.",
            placeholder
        );
        Finding::fail(Cause::PlaceholderLeft, message, remedy).about(name).evidence([hosts_line(&nodes)])
    };
    places.into_iter().map(finding).collect()
}

/// Such a setting only repeats variables, which `filled_in` names better.
fn is_made_of_others(name: &str) -> bool {
    name.contains(':') || [setting::DIALLED_NAMES, setting::INTERFACES].iter().any(|list| list.name() == name)
}

pub fn broken_asserts(plan: &Plan) -> Findings {
    let is_followed = plan.review().is_some_and(|review| review.is_followed);
    let asserts = plan.profile.requirements.asserts.iter();
    let asserts = asserts.filter(|(_, assert)| !(is_followed && assert.kind.is_installers()));
    asserts.map(|(name, assert)| broken_assert(plan, name, assert)).collect()
}

fn broken_assert(plan: &Plan, name: &str, assert: &Assert) -> Fact<Option<Finding>> {
    let setting = Assert::setting(name);
    let members = || plan.nodes.iter().filter(|node| node.has_any(role::MEMBERS));
    let mut broken: Vec<&NodePlan> = members().filter(|node| node.settings.values.contains_key(&setting)).collect();
    // `warn_if` can hold on some hosts only, and the first host gives the grade.
    let is_warning = |value: &serde_json::Value| value.as_str().is_some_and(|text| text.starts_with(Assert::WARNS));
    broken.sort_by_key(|node| node.settings.values.get(&setting).is_some_and(is_warning));
    let Some(first) = broken.first() else {
        return Ok(members().find_map(|node| node.settings.unusable.get(&setting)).map(|why| {
            let cause = why.split_once(": ").map_or(why.as_str(), |(_, cause)| cause);
            let message = msg!("cannot work out the assert {name}: {cause}", name, cause);
            Finding::unverified(Cause::AssertUnevaluated, message).about(name)
        }));
    };
    let text = first.settings.named::<String>(&setting)?.unwrap_or_default();
    let warning = text.strip_prefix(Assert::WARNS);
    let failure = Finding::fail(Cause::AssertFalse, Message::verbatim(warning.unwrap_or(&text)), &assert.remedy);
    let failure =
        failure.about(name).evidence([hosts_line(&broken)]).fails_only_if(!assert.warn_only && warning.is_none());
    Ok(Some(match assert.kind {
        AssertKind::Site | AssertKind::Skippable => enforced_by_assert(&first.settings, failure)?,
        AssertKind::Fixed | AssertKind::Unasserted => failure,
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::snapshot;
    use crate::facts::Readings;
    use crate::model::Grade;

    #[test]
    fn a_host_that_only_warns_hides_none_that_fails() {
        let grade = |messages: [&str; 2]| {
            let node =
                |text: &str| (NodePlan::sample("n", &["worker"], json!({"assert:own": text})), Readings::as_root());
            let plan = snapshot(Vec::from(messages.map(node))).plan;
            let assert: Assert = serde_json::from_value(json!({"that": "", "message": "", "remedy": ""})).unwrap();
            broken_assert(&plan, "own", &assert).unwrap().unwrap().grade
        };
        assert_eq!(grade(["warning: odd", "warning: odd"]), Grade::Risk);
        assert_eq!(grade(["warning: odd", "odd"]), Grade::Fail);
    }
}
