//! Questions to a node's shell about why sudo refused or was slow, and about what else the installer needs of it.

use std::time::{Duration, Instant};

use super::facts::{Escalation, Method, NameLookup, Outcome};
use super::login::Login;
use super::script::{Part, Script};
use crate::transport::{Channel, ChannelError, Transcript};
use crate::util::patience;

const PATIENCE: Duration = Duration::from_secs(5);

/// After an error the shell may be stuck in a command, and is of no further use.
pub fn diagnose(
    shell: &mut Channel,
    marker: &str,
    login: &Login,
    escalation: &mut Escalation,
) -> Result<(), ChannelError> {
    if login.escalation.knows_only_default_prompt && escalation.outcome == Outcome::GrantedWithPassword {
        escalation.odd_prompt = ask(shell, marker, Part::Prompt)?.into_iter().find(|line| changes_prompt(line));
    }
    if login.escalation.copies_through_sudo && escalation.gave_root() {
        let answer = ask(shell, marker, Part::SftpProgram)?;
        escalation.sftp_non_program = answer.iter().find_map(|line| Some(line.strip_prefix("lacking")?.trim().into()));
    }
    if escalation.took_ms > Escalation::SLOW_MS && escalation.outcome != Outcome::WrongPassword {
        escalation.name_lookup = parse_name_lookup(&ask(shell, marker, Part::NameLookup)?);
    } else if escalation.method == Method::Sudo && escalation.outcome == Outcome::NeedsPassword {
        let listing = ask(shell, marker, Part::SudoRules)?;
        let rules: Vec<_> = listing.iter().filter(|line| line.starts_with('(')).collect();
        if !rules.is_empty() && !rules.iter().any(|rule| allows_everything(rule)) {
            escalation.outcome = Outcome::OnlySomeCommands;
        }
        escalation.evidence.extend(rules.iter().rev().take(4).rev().map(|rule| format!("sudo -l: {rule}")));
    }
    Ok(())
}

fn ask(shell: &mut Channel, marker: &str, question: Part) -> Result<Vec<String>, ChannelError> {
    let deadline = Instant::now() + patience::scaled(PATIENCE);
    Part::Ask.with(&[("QUESTION", &question.into()), ("MARKER", &Script::word(marker))]).send(shell, deadline)?;
    let mut transcript = Transcript::default();
    shell.expect(marker, |_| false, &mut transcript, deadline)?;
    Ok(transcript.into_lines())
}

/// Reads sudo's `passprompt=...`, or a line such as `LANG="zh_CN.UTF-8"`.
fn changes_prompt(line: &str) -> bool {
    let (name, value) = line.split_once('=').unwrap_or_default();
    let value = value.replace(['"', '\'', '\\'], "");
    let usual: &[&str] =
        if name == "passprompt" { &["[sudo] password for ", "Password"] } else { &["en", "C", "POSIX"] };
    !value.is_empty() && !usual.iter().any(|start| value.starts_with(start))
}

/// Reads a rule such as `(ALL : ALL) NOPASSWD: /usr/bin/id, PASSWD: ALL`.
fn allows_everything(rule: &str) -> bool {
    let commands = rule.split_once(')').map_or("", |(_, commands)| commands);
    commands.split([',', ':']).any(|command| command.trim() == "ALL" || command.trim().ends_with("/sh"))
}

fn parse_name_lookup(lines: &[String]) -> Option<NameLookup> {
    let mut lookup = NameLookup::default();
    for line in lines {
        let mut words = line.split_whitespace();
        match (words.next(), words.collect::<Vec<_>>().join(" ")) {
            (Some("name"), name) => lookup.host_name = name,
            (Some("listed"), _) => lookup.is_in_hosts_file = true,
            (Some("nameserver"), server) => lookup.name_servers.push(server),
            (Some("source"), source) => lookup.sources.push(source),
            _ => {}
        }
    }
    (!lookup.host_name.is_empty()).then_some(lookup)
}
