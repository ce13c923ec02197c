//! The commands with which the terminal report ends.

use std::path::Path;

use super::invocation::{Argument, Invocation};
use super::secret_vars;
use crate::input::ansible::{is_become_password, is_login_password};
use crate::model::{Message, msg};
use crate::plan::profile_file::{BUILT_IN, DEFAULT};
use crate::report::names;
use crate::report::terminal::Step;
use crate::report::{playbook, recheck};
use crate::results::Results;
use crate::snapshot::Snapshot;
use crate::util::sanitize;
use crate::util::shell::quote;

/// Repeating these would put the reports of a part in place of those of the whole.
const REPORTS: [&str; 6] = ["openings", "json", "junit", "html", "fix_playbook", "save_facts"];
/// `ansible-playbook` spells these as gapcheck does.
const AS_IN_ANSIBLE: [&str; 18] = [
    "vault_id",
    "connection_password_file",
    "become_password_file",
    "become_user",
    "become_method",
    "connection",
    "ssh_common_args",
    "ssh_extra_args",
    "inventory",
    "extra_vars",
    "vault_password_file",
    "ask_vault_pass",
    "user",
    "private_key",
    "ask_pass",
    "ask_become_pass",
    "timeout",
    "forks",
];

/// The arguments of `gapcheck check` that repeat a run.
#[derive(Default)]
struct Repeat {
    arguments: Vec<Argument>,
    /// What the user has to add.
    lacking: Vec<Message>,
}

pub fn after(results: &Results, invocation: &Invocation, written_playbook: Option<&Path>) -> Vec<Step> {
    let mut repeat = match invocation.subcommand.as_str() {
        "check" => Repeat::of_check(invocation),
        _ => Repeat::of_snapshot(results.snapshot),
    };
    let mut steps = Vec::new();
    let repaired = playbook::repaired_hosts(results);
    match written_playbook {
        _ if repaired == 0 => {}
        Some(_) if !results.snapshot.plan.nodes.iter().all(|node| node.uses_ansible()) => {
            let advice = msg!("Read the playbook, then run it with an Ansible inventory that has the same host names.");
            steps.push(Step { advice, command: None });
        }
        Some(path) => {
            let shared = repeat.arguments.iter().filter(|argument| AS_IN_ANSIBLE.contains(&argument.id.as_str()));
            let command = format!("{} {}", command("ansible-playbook", shared), quote(&path.to_string_lossy()));
            let advice =
                msg!("Read the playbook, which has repairs for {nodes}, then run it:", nodes = names::nodes(repaired));
            steps.push(Step { advice, command: Some(sanitize::commands(command)) });
        }
        None => {
            let advice =
                msg!("--fix-playbook FILE writes the safe repairs for {nodes}.", nodes = names::nodes(repaired));
            steps.push(Step { advice, command: None });
        }
    }
    if !results.is_ready() {
        let limit = recheck::limit(results).filter(|_| !results.snapshot.interrupted);
        let is_limited = limit.is_some();
        if let Some(limit) = limit {
            repeat.arguments.retain(|argument| argument.id != "limit");
            repeat.arguments.push(Argument::new("limit", "--limit", &[limit]));
        }
        let lacking = Message::join(
            (!repeat.lacking.is_empty()).then(|| msg!(" (add {flags})", flags = Message::join(&repeat.lacking, ", "))),
            "",
        );
        let command = command(&format!("{} check", quote(&invocation.program)), repeat.arguments.iter());
        let advice = match is_limited {
            true => msg!("After the fixes, check the affected hosts again{lacking}:", lacking),
            false => msg!("After the fixes, check again{lacking}:", lacking),
        };
        steps.push(Step { advice, command: Some(sanitize::commands(command)) });
    }
    steps
}

fn command<'a>(start: &str, arguments: impl Iterator<Item = &'a Argument>) -> String {
    let mut words = vec![start.to_owned()];
    for Argument { flag, values, .. } in arguments {
        words.extend(values.is_empty().then(|| flag.clone()));
        let joint = |value: &str| if value.starts_with('-') { '=' } else { ' ' };
        words.extend(values.iter().map(|value| format!("{flag}{}{}", joint(value), quote(value))));
    }
    words.join(" ")
}

impl Repeat {
    fn of_check(invocation: &Invocation) -> Self {
        let mut repeat = Self::default();
        for argument in invocation.arguments.iter().filter(|argument| !REPORTS.contains(&argument.id.as_str())) {
            match argument.id.as_str() {
                "extra_vars" => argument.values.iter().for_each(|value| repeat.add_variables(value)),
                "ssh_common_args" | "ssh_extra_args"
                    if argument.values.iter().any(|value| value.contains("sshpass")) =>
                {
                    repeat.lacking.push(Message::verbatim(&argument.flag));
                }
                "playbooks" => {}
                _ => repeat.add(&argument.id, &argument.flag, &argument.values),
            }
        }
        repeat
    }

    /// A snapshot holds no login flag and no `-e`.
    fn of_snapshot(snapshot: &Snapshot) -> Self {
        let (selection, profile) = (&snapshot.selection, &snapshot.plan.profile.name);
        let mut repeat = Self { arguments: Vec::new(), lacking: vec![msg!("any login and -e flags")] };
        let is_built_in = BUILT_IN.iter().any(|(name, _)| name == profile);
        repeat.lacking.extend((!is_built_in).then(|| msg!("--profile with the file of {profile}", profile)));
        let joined = |terms: &[String]| Vec::from_iter((!terms.is_empty()).then(|| terms.join(",")));
        let saved = [
            ("inventory", "-i", selection.inventories.clone()),
            ("profile", "--profile", Vec::from_iter((is_built_in && profile != DEFAULT).then(|| profile.clone()))),
            ("installer_dir", "--installer-dir", snapshot.plan.tree.iter().map(|tree| tree.path.clone()).collect()),
            ("bundle", "--bundle", selection.bundles.clone()),
            ("only", "--only", joined(&selection.only)),
            ("skip", "--skip", joined(&selection.skip)),
            ("limit", "--limit", Vec::from_iter(selection.limit.clone())),
            ("adding", "--adding", Vec::from_iter(selection.adding.clone())),
        ];
        for (id, flag, values) in saved.iter().filter(|(.., values)| !values.is_empty()) {
            repeat.add(id, flag, values);
        }
        if selection.strict {
            repeat.add("strict", "--strict", &[]);
        }
        if selection.checksums_off {
            repeat.add("no_checksums", "--no-checksums", &[]);
        }
        if selection.hashes_layers {
            repeat.add("hash_layers", "--hash-layers", &[]);
        }
        repeat
    }

    fn add(&mut self, id: &str, flag: &str, values: &[String]) {
        if !values.is_empty() || self.arguments.iter().all(|argument| argument.id != id) {
            self.arguments.push(Argument::new(id, flag, values));
        }
    }

    /// A password that was on the command line is asked for instead.
    fn add_variables(&mut self, argument: &str) {
        let (rest, secrets) = secret_vars::strip(argument);
        if let Some(rest) = rest {
            self.add("extra_vars", "-e", &[rest]);
        }
        for name in secrets {
            if is_login_password(&name) {
                self.add("ask_pass", "-k", &[]);
            } else if is_become_password(&name) {
                self.add("ask_become_pass", "-K", &[]);
            } else {
                self.lacking.push(msg!("your {name} with -e", name));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replay_advises_a_check_as_thorough_as_the_saved_one() {
        let saved = Path::new(env!("CARGO_MANIFEST_DIR")).join("samples/broken-fleet.facts.json");
        let mut snapshot = Snapshot::read(&saved).unwrap();
        snapshot.selection.hashes_layers = true;
        assert!(Repeat::of_snapshot(&snapshot).arguments.iter().any(|argument| argument.flag == "--hash-layers"));
    }
}
