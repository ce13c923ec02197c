//! The firewall request on the page. Roles stand for their hosts, so that 300 nodes fit.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use indexmap::IndexMap;
use minijinja::{Value, context};

use super::list;
use crate::model::{Message, msg};
use crate::plan::role;
use crate::report::names;
use crate::report::openings::{Opening, Party, Site, State, whole_line};
use crate::results::Results;
use crate::util::sanitize;

/// Each role's hosts.
type Roles<'a> = IndexMap<&'a str, BTreeSet<usize>>;

pub fn of(results: &Results) -> Value {
    let (site, mut roles) = (Site::checked(results), Roles::new());
    for (index, node) in site.plan.nodes.iter().enumerate().filter(|(_, node)| !node.is_outside()) {
        node.roles.iter().for_each(|role| _ = roles.entry(role).or_default().insert(index));
    }
    // A request must name every host, so nothing is left out of these lists.
    let in_full = |nodes: &BTreeSet<usize>| {
        let (hosts, addresses): (Vec<_>, Vec<_>) =
            nodes.iter().map(|&it| (&site.plan.nodes[it].name, site.address(it))).unzip();
        let all = |names: &[&str]| names::list(names, usize::MAX).english();
        let texts = [
            all(&Vec::from_iter(hosts.iter().map(|it| it.as_str()))),
            all(&Vec::from_iter(addresses.iter().map(String::as_str))),
        ];
        let [hosts, addresses] = texts.map(sanitize::commands);
        context! { hosts, addresses }
    };
    let row = |Opening { from, to, protocol, port, purpose, state }: &Opening| {
        let party = |party: &Party| match party {
            Party::Nodes(nodes) if *state == State::Closed => in_full(nodes),
            Party::Nodes(nodes) => {
                let words = by_role(&site, &roles, nodes, purpose.english().contains("etcd"));
                context! { words => whole_line(&words, results.language) }
            }
            Party::Other(words) => context! { words => whole_line(words, results.language) },
        };
        let (class, now) = match state {
            State::Open => ("open", msg!("open")),
            State::Unverified => ("unverified", msg!("unverified")),
            State::Closed => ("broken", msg!("closed")),
        };
        context! { from => party(from), to => party(to), protocol, port => results.say(port), purpose => results.say(purpose), class, now => results.say(now) }
    };
    let (blocked, needed): (Vec<_>, Vec<_>) =
        site.openings().into_iter().partition(|opening| opening.state == State::Closed);
    let members = roles.iter().map(|(role, nodes)| context! { name => results.say(role), members => in_full(nodes) });
    context! { blocked => list(blocked.iter().map(row)), needed => list(needed.iter().map(row)), roles => list(members) }
}

/// The roles all of whose hosts are among the nodes, then any other node's address.
fn by_role(site: &Site, roles: &Roles, nodes: &BTreeSet<usize>, prefers_etcd: bool) -> Message {
    let mut whole: Vec<_> = roles.iter().filter(|(_, hosts)| hosts.is_subset(nodes)).collect();
    whole.sort_by_key(|(name, hosts)| (Reverse(hosts.len()), (**name == role::ETCD) != prefers_etcd));
    let (mut words, mut rest) = (Vec::new(), nodes.clone());
    for (name, hosts) in whole {
        if !rest.is_disjoint(hosts) {
            rest = &rest - hosts;
            words.push((*name).to_owned());
        }
    }
    words.sort();
    words.extend(rest.into_iter().map(|index| site.address(index)));
    names::list(&words, usize::MAX)
}
