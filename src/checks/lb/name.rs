//! The part of `lb.reachable` that is about the balancer's name. The rehearsal dials its address; the cluster will not.

use std::net::IpAddr;

use crate::checks::remedies::append_once;
use crate::checks::{Node, placeholder};
use crate::facts::resolver::{HOSTS, Resolver};
use crate::model::{Fact, Finding, Fix, Message, causes, msg};
use crate::plan::{Certainty, setting};
use crate::util::shell::quote;

causes!(BalancerNameUnresolved, BalancerNameLeadsElsewhere);

pub fn judge(node: &Node) -> Fact<Option<Finding>> {
    let (Some(is_written), Some(name)) =
        (node.settings.get(setting::WRITES_BALANCER_NAME)?, node.plan.balancer_name()?)
    else {
        return Ok(None);
    };
    let address = node.settings.required(setting::BALANCER_ADDRESS)?;
    if is_written == Certainty::Yes || [&name, &address].iter().any(|text| placeholder::in_text(text).is_some()) {
        return Ok(None);
    }
    let resolver = Resolver::read(node.readings)?;
    let (resolved, wanted) = (resolver.resolve(&name)?, address.parse::<IpAddr>().ok());
    let finding = if resolved.is_empty() {
        let message = msg!("the node will connect to the API server as {name}, which does not resolve", name);
        let line = quote(&format!("{address} {name}"));
        let command = append_once(&line, HOSTS);
        let remedy = match wanted {
            Some(_) => msg!("# Add {name} to the site's DNS, or on every node:\n{command}", name, command),
            None => msg!("# Add {name} to the site's DNS, as another name of {address}.", name, address),
        };
        Finding::fail(Cause::BalancerNameUnresolved, message, remedy)
            .evidence([resolver.why_unresolved(&name)])
            .fixes(wanted.map(|_| Fix::HostsEntry { address: address.clone(), name: name.clone() }))
            .fails_only_if(is_written == Certainty::No)
    } else if wanted.is_some_and(|wanted| !resolved.contains(&wanted)) {
        // Only a risk: the name may lead to the same balancer by another way.
        let found = Message::some_of(resolved, 3);
        let message =
            msg!("{name} resolves to {found}, and the balancer that was tried is {address}", name, found, address);
        let remedy = msg!("# Point {name} at {address}, in the site's DNS or in /etc/hosts.", name, address);
        Finding::risk(Cause::BalancerNameLeadsElsewhere, message, remedy)
    } else {
        return Ok(None);
    };
    let doubt =
        (is_written == Certainty::Maybe).then(|| msg!("only some releases of the installer add it to /etc/hosts"));
    Ok(Some(finding.about(name).evidence(doubt)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::checks::Fleet;
    use crate::checks::testing::snapshot;
    use crate::facts::Readings;
    use crate::model::Grade;
    use crate::plan::NodePlan;

    #[test]
    fn the_name_must_lead_to_the_balancer_unless_the_installer_writes_it() {
        for (name, written, hosts, grade) in [
            ("api.site", "false", "", Some(Grade::Fail)),
            ("api.site", "maybe", "", Some(Grade::Risk)),
            ("api.site", "true", "", None),
            ("api.site", "false", "10.0.0.9 api.site", None),
            ("api.site", "false", "10.0.0.8 api.site", Some(Grade::Risk)),
            ("10.0.0.9", "false", "", None),
            ("localhost", "false", "", None),
        ] {
            let settings =
                json!({"balancer_address": "10.0.0.9", "balancer_name": name, "writes_balancer_name": written});
            let readings = Readings::as_root().with_resolver(hosts, "nameserver 10.0.0.53\n", "10.0.0.53 142\n");
            let snapshot = snapshot(vec![(NodePlan::sample("n", &["worker"], settings), readings)]);
            let found = judge(&Fleet::new(&snapshot).node(0).unwrap()).unwrap();
            assert_eq!(found.map(|finding| finding.grade), grade, "{name} {written} {hosts}");
        }
    }
}
