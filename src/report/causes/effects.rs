//! Which findings are the effect of a cause that another check, or another host, has named.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Cause, Member, Severity};
use crate::model::Code;
use crate::model::selection::names;

#[derive(Clone, Copy)]
enum Place {
    /// The host that has the effect must have the cause.
    SameHosts,
    AnyHost,
}

/// The effect's code and the start of its subject, and the checks, topics or codes whose failure brings it about.
const RULES: [(&str, &str, &str, Place); 15] = [
    ("node-unlike-its-role", "repositories=", "repo", Place::SameHosts),
    ("node-unlike-its-role", "runtime=", "docker", Place::SameHosts),
    ("node-unlike-its-role", "system=", "os.supported bundle.os", Place::SameHosts),
    ("node-unlike-its-role", "kernel=", "kernel.version kernel.modules", Place::SameHosts),
    ("node-unlike-its-role", "architecture=", "os.supported bundle registry.images", Place::SameHosts),
    ("firewall-active", "", "port.reachable lb.reachable lb.backends net.firewall", Place::SameHosts),
    ("firewall-not-listed", "", "port.reachable", Place::SameHosts),
    (
        "endpoint-not-listening",
        "",
        "haproxy-not-running haproxy-config-invalid haproxy-config-absent \
        haproxy-config-not-loaded frontend-missing frontend-address-wrong bind-address-not-local selinux-denies-haproxy",
        Place::AnyHost,
    ),
    ("endpoint-without-tls-passthrough", "", "balancer-in-http-mode balancer-ends-tls", Place::AnyHost),
    ("endpoint-without-backend", "", "lb.config lb.backends", Place::AnyHost),
    ("endpoint-blocked", "", "inbound-port-blocked", Place::AnyHost),
    ("no-backend-answered", "", "lb.config lb.reachable", Place::AnyHost),
    ("paths-untried", "", "port.reachable ssh.connect", Place::AnyHost),
    ("stand-in-missing", "", "port.free sudo.noprompt", Place::AnyHost),
    ("endpoint-without-stand-in", "", "port.free ssh.connect os.python", Place::AnyHost),
];

/// `causes` has the gravest first.
pub fn fold(causes: Vec<Cause<'_>>) -> Vec<Cause<'_>> {
    let causes: Vec<Cause> = causes.iter().flat_map(|cause| by_explanation(cause, &causes)).collect();
    let direct: Vec<Option<usize>> = (0..causes.len()).map(|position| explanation(&causes, position)).collect();
    let root = |start: usize| {
        std::iter::successors(Some(start), |&at| direct[at]).take(RULES.len()).find(|&at| direct[at].is_none())
    };
    let mut slots: Vec<Option<Cause>> = causes.into_iter().map(Some).collect();
    for position in 0..slots.len() {
        if let Some(root) = root(position).filter(|root| *root != position) {
            let effect = slots[position].take();
            slots[root].iter_mut().zip(effect).for_each(|(cause, effect)| cause.effects.push(effect));
        }
    }
    slots.into_iter().flatten().collect()
}

fn rules_for(effect: &Cause) -> impl Iterator<Item = (&'static str, Place)> {
    let rules = RULES.iter().filter(|(code, start, ..)| *code == effect.code.0 && effect.subject.starts_with(start));
    rules.map(|(_, _, terms, place)| (*terms, *place))
}

fn is_named_failure(cause: &Cause, terms: &str) -> bool {
    let is_named = |term| term == cause.code.0 || cause.checks.iter().any(|check| names(term, check));
    cause.severity == Severity::Failure && terms.split(' ').any(is_named)
}

/// One finding can be the effect of one cause on one host, of another on the next, and of none on a third.
fn by_explanation<'a>(effect: &Cause<'a>, causes: &[Cause]) -> Vec<Cause<'a>> {
    let Some((terms, _)) = rules_for(effect).find(|(_, place)| matches!(place, Place::SameHosts)) else {
        return vec![effect.clone()];
    };
    let failures = causes.iter().enumerate().rev().filter(|(_, cause)| is_named_failure(cause, terms));
    let first: HashMap<&str, usize> =
        failures.flat_map(|(at, cause)| cause.hosts().into_iter().map(move |host| (host, at))).collect();
    let mut parts: IndexMap<Option<&usize>, Vec<Member>> = IndexMap::new();
    effect
        .members
        .iter()
        .for_each(|member| parts.entry(first.get(&*member.host.name)).or_default().push(member.clone()));
    parts.into_values().map(|members| Cause { members, ..effect.clone() }).collect()
}

fn explanation(causes: &[Cause], position: usize) -> Option<usize> {
    let effect = &causes[position];
    let is_same_fault = |cause: &Cause| {
        cause.code != Code::FACT_MISSING && (cause.code, cause.subject) == (effect.code, effect.subject)
    };
    let by_rule = || {
        rules_for(effect).find_map(|(terms, place)| {
            let is_there = |cause: &Cause| {
                matches!(place, Place::AnyHost) || cause.hosts().contains(&&*effect.members[0].host.name)
            };
            (0..causes.len())
                .find(|&at| at != position && is_named_failure(&causes[at], terms) && is_there(&causes[at]))
        })
    };
    // What keeps one check from telling may keep the others from it too, in the same words.
    let repeats = |cause: &Cause| {
        effect.code == Code::FACT_MISSING && cause.headline() == effect.headline() && cause.hosts() == effect.hosts()
    };
    // Lesser findings of one fault come after its gravest, so only those before it are looked at.
    let graver = causes.partition_point(|cause| cause.severity < effect.severity);
    causes[..graver]
        .iter()
        .position(is_same_fault)
        .or_else(by_rule)
        .or_else(|| causes[..position].iter().position(repeats))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checks;
    use crate::plan::profile_file;

    #[test]
    fn the_rules_name_only_what_exists() {
        let catalogue = checks::catalogue(&profile_file::load(profile_file::DEFAULT, &[]).unwrap());
        let exists = |term| {
            catalogue.iter().any(|check| names(term, check.id.as_str()) || check.codes().any(|code| code == term))
        };
        let unknown: Vec<_> = RULES
            .iter()
            .flat_map(|(code, _, terms, _)| terms.split(' ').chain([*code]))
            .filter(|term| !exists(term))
            .collect();
        assert_eq!(unknown, [""; 0]);
    }
}
