//! The groups that a playbook makes with `group_by`, and the hosts that it leaves out of those that they need.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::follower::Follower;
use super::step::{Certainty, Interest, Walk};
use super::subject::{Groups, Subject};
use crate::input::Host;
use crate::input::value::Value;

static GROUP_BY: Interest = Interest { name: "groups", wants: |module, _| module == "group_by" };

/// Hosts that will be outside a group which the playbook needs for their role.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Misplaced {
    pub group: String,
    pub role: String,
    pub hosts: Vec<String>,
    /// The groups that give the first of them its role.
    pub listed_in: Vec<String>,
    /// The first play that passes them over.
    pub place: String,
}

/// Each host as the playbook sees it. One that is misplaced is taken to be where it belongs, so that nothing else
/// goes wrong for the same cause.
pub fn settle(
    follower: &Follower,
    hosts: &[Host],
    own_roles: &[&[String]],
    role_groups: &IndexMap<String, Vec<String>>,
) -> (Vec<Subject>, Vec<Misplaced>) {
    let mut groups = Groups { members: inventory_groups(hosts), ..Groups::default() };
    let at_first = Arc::new(Groups { members: groups.members.clone(), ..Groups::default() });
    let walk = |host: &Host| follower.walk(&GROUP_BY, &subject(host, host.listed_groups.iter(), &at_first));
    let walks: Vec<_> = hosts.par_iter().map(walk).collect();

    let mut misplaced: IndexMap<(&str, &str), Misplaced> = IndexMap::new();
    let mut memberships = Vec::new();
    for ((host, roles), walk) in hosts.iter().zip(own_roles).zip(&walks) {
        let (joined, uncertain) = joined(walk);
        let mut own: BTreeSet<Arc<str>> = host.listed_groups.iter().cloned().chain(joined).collect();
        let roles = follower.rules.groups.iter().filter(|(role, _)| roles.contains(role));
        let (mut is_told, known) = (false, own.clone());
        for (role, choices) in roles.flat_map(|(role, lists)| lists.iter().map(move |list| (role, list))) {
            let may_be_in =
                |group: &String| known.contains(&**group) || uncertain.iter().any(|start| group.starts_with(start));
            let Some(group) = choices.first().filter(|_| !choices.iter().any(may_be_in)) else { continue };
            own.insert(group.as_str().into());
            let plays = &follower.playbook.plays;
            let play = plays.iter().find(|play| play.hosts.split([':', ',']).any(|name| name == group));
            if let Some(play) = play.filter(|_| !std::mem::replace(&mut is_told, true)) {
                let is_listed = |name: &&String| host.listed_groups.iter().any(|own| **own == ***name);
                let listed_in = role_groups.get(role).into_iter().flatten().filter(is_listed).cloned().collect();
                let (place, hosts) = (play.place.to_string(), Vec::new());
                let new = Misplaced { group: group.clone(), role: role.clone(), hosts, listed_in, place };
                misplaced.entry((role, group)).or_insert(new).hosts.push(host.name.clone());
            }
        }
        let present: HashSet<_> = host.groups.iter().collect();
        for group in own.iter().filter(|group| !present.contains(group)) {
            groups.members.entry(group.clone()).or_default().push(host.name.as_str().into());
        }
        own.extend(host.groups.iter().cloned());
        memberships.push(own);
        groups.uncertain.extend(uncertain.into_iter().filter(|start| !start.is_empty()));
    }
    let groups = Arc::new(groups);
    let subjects = hosts.iter().zip(&memberships).map(|(host, own)| subject(host, own.iter(), &groups));
    (subjects.collect(), misplaced.into_values().collect())
}

fn inventory_groups(hosts: &[Host]) -> IndexMap<Arc<str>, Vec<Arc<str>>> {
    let Some(variables) = hosts.first().map(|host| host.vars.variables()) else { return IndexMap::new() };
    let members = |group| variables.members(group).into_iter().flatten().map(Arc::from).collect();
    variables.groups().into_iter().map(|group| (group.into(), members(group))).collect()
}

fn subject<'a>(host: &Host, own: impl Iterator<Item = &'a Arc<str>>, groups: &Arc<Groups>) -> Subject {
    let names: BTreeSet<_> = own.filter(|name| &***name != "all").cloned().collect();
    let group_names = Value::List(names.into_iter().map(Value::Unsafe).collect());
    Subject { variables: host.vars.variables().clone(), facts: Arc::default(), group_names, groups: groups.clone() }
}

/// The groups that a host surely joins, and how the names of those start that it may.
fn joined(walk: &Walk) -> (Vec<Arc<str>>, Vec<String>) {
    let (mut sure, mut uncertain) = (Vec::new(), Vec::new());
    for step in &walk.steps {
        match step.arguments.get("key").and_then(|key| key.as_ref().ok()?.as_str()) {
            Some(name) if step.certainty == Certainty::Sure => sure.push(name.into()),
            Some(name) => uncertain.push(name.to_owned()),
            None => {
                let written = step.written.get("key").and_then(Value::as_str).unwrap_or_default();
                uncertain.extend(written.split('{').next().map(String::from));
            }
        }
    }
    (sure, uncertain)
}
