//! Takes the secrets out of a snapshot, once the probes no longer need them.
//!
//! A live run judges what is left, as its replay does, so the two cannot differ.

use std::borrow::Cow;

use anyhow::Result;
use rayon::prelude::*;
use regex::regex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Snapshot;
use crate::collect::NodeFacts;
use crate::facts::{Readings, excerpt, packages, site};
use crate::plan::{NodePlan, setting};
use crate::util::credentials;
use crate::util::secret::{self, Kind, MASK};

impl Snapshot {
    pub fn scrub(&mut self) -> Result<()> {
        self.nodes.par_iter_mut().zip(&self.plan.nodes).for_each(|(facts, node)| {
            if let Some(NodeFacts { readings, supply, .. }) = facts {
                packages::forget_unwanted(readings, &self.plan, node, supply.as_ref());
            }
        });
        let fetcher = self.control_fetcher.iter_mut().map(|fetcher| (&mut fetcher.plan, Some(&mut fetcher.facts)));
        let nodes = self.plan.nodes.iter_mut().zip(self.nodes.iter_mut().map(Option::as_mut));
        let mut hosts: Vec<(&mut NodePlan, Option<&mut NodeFacts>)> = nodes.chain(fetcher).collect();
        hosts.par_iter_mut().for_each(|(plan, facts)| {
            if let Some(facts) = facts {
                site::cut_outputs(&self.plan.profile, &mut facts.readings);
                cut_package_setup(facts);
                let package_setup = json(&facts.supply.as_ref().map(|supply| &supply.package_setup));
                excerpt::apply(&mut facts.readings, &plan.settings, &package_setup);
            }
            plan.settings.values.iter_mut().for_each(|(name, value)| cut_setting(name, value));
        });
        secret::forget_if(|text, kind| {
            hosts.iter().any(|(plan, facts)| is_coincidence(text, kind, plan, facts.as_deref()))
        });
        hosts.into_par_iter().try_for_each(|(plan, facts)| {
            if let Some(facts) = facts {
                redact_readings(&mut facts.readings);
                redact(&mut facts.access).and(redact(&mut facts.supply))?;
            }
            redact(plan)
        })?;
        redact_readings(&mut self.control);
        self.plan.tree.iter_mut().try_for_each(|tree| redact(&mut tree.review))?;
        redact(&mut self.plan.profile).and(redact(&mut self.plan.syntax_notes))?;
        redact(&mut self.selection).and(redact(&mut self.rehearsal.absent))
    }
}

/// Whether the text stands where no secret goes, as the password `Rocky-9.4` does in the path of a repository.
fn is_coincidence(text: &str, kind: Kind, plan: &NodePlan, facts: Option<&NodeFacts>) -> bool {
    let is_about_files = |key: &str| ["file:", "listing:", "tool:"].iter().any(|start| key.starts_with(start));
    let in_files = |facts: &NodeFacts| {
        let mut files = facts.readings.items.iter().filter(|(key, _)| is_about_files(key));
        facts.access.target.user.contains(text) || files.any(|(_, file)| file.text.contains(text))
    };
    let in_plan = || json(&(&plan.settings.values, facts.map(|facts| &facts.supply))).contains(text);
    plan.name.contains(text)
        || plan.login.address.contains(text)
        || facts.is_some_and(in_files)
        || (kind == Kind::Password && in_plan())
}

fn json(part: &impl Serialize) -> String {
    serde_json::to_string(part).unwrap_or_default()
}

fn cut_package_setup(facts: &mut NodeFacts) {
    let Some(supply) = &mut facts.supply else { return };
    let (files, proxies) = supply.package_setup.files_and_proxies_mut();
    files.into_iter().for_each(|text| *text = excerpt::yum_file(text));
    proxies.into_iter().for_each(|address| *address = credentials::masked_proxy(address).into_owned());
}

/// Only the variables that the profile names become settings, and some of those carry a login.
fn cut_setting(name: &str, value: &mut Value) {
    // These are named after a rule of the profile, which says nothing of what they hold.
    let is_of_rule = regex!("^(assert|edit|need|repairs|files):").is_match(name);
    let is_secret = !is_of_rule && secret::kind_by_name(name).is_some();
    match value {
        Value::Number(_) if is_secret => *value = MASK.into(),
        Value::String(text) if is_secret && !(name.ends_with("key") && text.contains("://")) => *text = MASK.into(),
        Value::String(text) if name.to_lowercase().ends_with("proxy") => *text = credentials::masked_proxy(text).into(),
        Value::String(text) if name.ends_with(setting::PULL_COMMAND.name()) => {
            let login = regex!(r#"(\s(?:--user|-u|--creds|--auth|--refresh)[=\s]+)(?:"[^"]*"|'[^']*'|\S)+"#);
            *text = login.replace_all(text, format!("${{1}}{MASK}:{MASK}")).into_owned();
        }
        Value::String(text) if name == setting::DOCKER_OPTIONS.name() => *text = excerpt::arguments(text),
        Value::String(text) => *text = credentials::masked_value(text),
        Value::Object(headers) if matches!(name, "header" | "headers") => {
            headers.values_mut().for_each(|it| *it = MASK.into())
        }
        Value::Object(fields) => fields.iter_mut().for_each(|(name, field)| cut_setting(name, field)),
        Value::Array(items) => items.iter_mut().for_each(|item| cut_setting(name, item)),
        _ => {}
    }
}

fn redact_readings(readings: &mut Readings) {
    let redacted = |text: String| match secret::redact(&text) {
        Cow::Owned(redacted) => redacted,
        Cow::Borrowed(_) => text,
    };
    readings.lost = readings.lost.take().map(redacted);
    let items = std::mem::take(&mut readings.items).into_iter();
    items.for_each(|(key, reading)| readings.insert(redacted(key), reading.code, redacted(reading.text)));
}

/// Applies `secret::redact` to every text in a part.
fn redact<T: Serialize + DeserializeOwned>(part: &mut T) -> Result<()> {
    fn change(value: &mut Value) -> bool {
        match value {
            Value::String(text) => match secret::redact(text) {
                Cow::Owned(redacted) => std::mem::replace(text, redacted) != *text,
                Cow::Borrowed(_) => false,
            },
            Value::Array(items) => items.iter_mut().map(change).filter(|changed| *changed).count() > 0,
            Value::Object(fields) => fields.values_mut().map(change).filter(|changed| *changed).count() > 0,
            _ => false,
        }
    }
    let mut value = serde_json::to_value(&*part)?;
    if change(&mut value) {
        *part = serde_json::from_value(value)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::testing::snapshot;
    use crate::plan::TreeSummary;
    use crate::plan::tasks::Review;

    #[test]
    fn settings_lose_logins_and_headers() {
        let settings = |secret: &str| {
            json!({
                "https_proxy": format!("{secret}@proxy:3128"),
                "mirrors": [{"host": "https://hub", "header": {"X-Site": secret}}],
                "containerd_registry_auth": [{"registry": "hub", "password": secret}],
                "pull_command": format!("ctr images pull --user {secret}:{secret} --plain-http"),
                "docker_options": format!("--insecure-registry=hub --log-opt splunk-token={secret}"),
            })
        };
        let mut value = settings("hunter2");
        cut_setting("", &mut value);
        assert_eq!(value, settings("***"));
    }

    #[test]
    fn a_repeated_password_is_masked_unless_it_is_also_a_folder() {
        secret::remember("Repeated-0nly");
        secret::remember("Folder-9.4");
        let readings = Readings::as_root()
            .with("repo:trial", 1, "Repeated-0nly at http://m/Folder-9.4/")
            .with_file("/etc/yum.repos.d/a.repo", "[a]\nbaseurl=http://m/Folder-9.4/\n");
        let mut saved = snapshot(vec![(NodePlan::sample("n", &["worker"], json!({})), readings)]);
        saved.scrub().unwrap();
        assert_eq!(saved.nodes[0].as_ref().unwrap().readings.items["repo:trial"].text, "*** at http://m/Folder-9.4/");
    }

    #[test]
    fn a_package_that_nothing_asks_for_is_not_saved() {
        let wanted = "= jq 1.6-1 x86_64 ii\nexit 0\n";
        let list = format!("= payroll-agent 3-1 noarch ii\n{wanted}");
        let readings = packages::samples::yum_node("dnf", "", &[]).with("repo:installed", 0, &list);
        let mut saved = snapshot(vec![(NodePlan::sample("n", &["worker"], json!({"packages": ["jq"]})), readings)]);
        saved.scrub().unwrap();
        assert_eq!(saved.nodes[0].as_ref().unwrap().readings.items["repo:installed"].text, wanted);
    }

    #[test]
    fn the_name_of_a_rule_makes_no_secret_of_its_message() {
        let mut value = json!("warning: it is off");
        cut_setting("assert:oidc_auth", &mut value);
        assert_eq!(value, "warning: it is off");
    }

    #[test]
    fn the_review_of_the_playbook_is_masked_too() {
        let mut saved = snapshot(Vec::new());
        let review = Review::unread("cluster.yml", "http://bob:hunter2@mirror/");
        saved.plan.tree = Some(TreeSummary { path: String::new(), release: None, review });
        saved.scrub().unwrap();
        assert_eq!(saved.plan.review().unwrap().objections[0].doubt.as_deref(), Some("http://***@mirror/"));
    }
}
