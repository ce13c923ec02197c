//! What a profile's `needs` ask of a node: accounts, kernel parameters, paths, and servers that answer.

use serde::Deserialize;

use super::dial::{self, Fault};
use super::kernel::sysctl;
use super::{Call, Probe, ProbeContext, Readings};
use crate::model::{Fact, Missing, msg};
use crate::plan::endpoint::HostPort;
use crate::plan::requirements::{NeedKind, NodeNeed};
use crate::plan::{NodePlan, Plan};
use crate::util::location::authority_of;

pub static PROBE: Probe = Probe { python: Some(PROGRAM), ..Probe::new("needs", include_str!("probe.sh"), calls) };

const PROGRAM: &str = dial::program!(include_str!("connect.py"));

/// One of the profile's needs, as it holds for one node.
pub struct Wanted<'a> {
    pub need: &'a NodeNeed,
    pub items: Vec<String>,
    pub is_repaired: bool,
}

pub fn of<'a>(plan: &'a Plan, node: &'a NodePlan) -> impl Iterator<Item = Fact<Wanted<'a>>> {
    let own = plan.profile.requirements.needs.iter().filter(|(_, need)| node.is_among(&need.roles));
    own.map(|(name, need)| {
        let [items, is_repaired] = NodeNeed::settings(name);
        let items = node.settings.named(&items)?.unwrap_or_default();
        Ok(Wanted { need, items, is_repaired: node.settings.named(&is_repaired)? == Some(true) })
    })
}

fn calls(context: &ProbeContext) -> Vec<Call> {
    let call = |kind, item: &String| match kind {
        NeedKind::Account => Some(Call::run(5, &format!("account:{item}"), "print_account").arg(item)),
        NeedKind::Sysctl => Some(Call::new("file").arg(sysctl::path_of(item.split('=').next()?))),
        NeedKind::Path => Some(Call::new("listing").arg(item)),
        NeedKind::Listener => {
            let target = target(item).ok()?;
            Some(Call::python(20, &format!("listener:{target}"), PROGRAM, &(&target.host, target.port)))
        }
    };
    let wanted = of(context.plan, context.node).flatten();
    wanted.flat_map(|it| Vec::from_iter(it.items.iter().filter_map(|item| call(it.need.kind, item)))).collect()
}

/// Whether there is a user of this name, and whether there is a group.
pub fn account(readings: &Readings, name: &str) -> Fact<[bool; 2]> {
    match readings.output(&format!("account:{name}"))?.split_whitespace().collect::<Vec<_>>()[..] {
        [user @ ("0" | "2"), group @ ("0" | "2")] => Ok([user == "0", group == "0"]),
        ref other => Err(Missing::garbled(msg!("getent's answer about {name}", name), &other.join(" "))),
    }
}

pub fn has_path(readings: &Readings, pattern: &str) -> Fact<bool> {
    readings.exists(pattern)
}

/// Of `host:port` or a URL.
pub fn target(item: &str) -> Fact<HostPort> {
    let malformed = |why| Missing::new(msg!("{item} is no address: {why}", item, why));
    let default_port = if item.starts_with("http://") { 80 } else { 443 };
    HostPort::parse(authority_of(item), default_port).map_err(malformed)
}

#[derive(Deserialize)]
pub struct Dialled {
    /// What the name resolved to.
    pub addresses: Vec<String>,
    pub fault: Option<Fault>,
}

pub fn dialled(readings: &Readings, target: &HostPort) -> Fact<Dialled> {
    dial::answer(readings, &format!("listener:{target}"))
}

#[cfg(test)]
mod tests {
    use super::target;

    #[test]
    fn a_url_without_a_port_has_that_of_its_scheme() {
        let items = ["http://db/health", "https://db/health", "http://db:81", "db"];
        assert_eq!(items.map(|item| target(item).unwrap().port), [80, 443, 81, 443]);
    }
}
