//! `lb.endpoint`

use super::balancing::{Balancing, is_listening};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::haproxy;
use crate::facts::system::network::Network;
use crate::facts::system::os;
use crate::model::{Fact, Finding, Id, causes, msg};
use crate::plan::endpoint::{Endpoint, HostPort, Provider};
use crate::plan::{role, setting};

causes!(
    EndpointMalformed,
    EndpointCollides,
    BalancerAbsent,
    /// As `lb.config` names it.
    HaproxyConfigUnread,
);

pub const CHECK: Check = Check {
    id: Id::LbEndpoint,
    title: "The API endpoint is well chosen",
    doc: "\
## What it checks
Reads the address that kubelets will use from `gapcheck_api_endpoint` or the installer's own variables. Fails when it
is malformed, and on a control plane where a balancer and the API server would need the same port. Warns when there
are several control planes and no balancer of any kind.

## Why it matters
Whichever of HAProxy and the API server starts second cannot bind. Without a balancer the cluster installs, and
goes down with its first control plane.

## How to fix
Write the endpoint as `host:port`. Where the balancer shares a machine with an API server, give it another port, such
as 8443.",
    roles: role::MEMBERS_AND_BALANCERS,
    needs: &[Need::Fact(&haproxy::PROBE)],
    causes: &[Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Finding> {
    struct ControlPlanes(usize);
    let count = node.fleet.once(|| ControlPlanes(node.fleet.plan.with_role(role::CONTROL_PLANE).count())).0;
    let is_control_plane = node.plan.has(role::CONTROL_PLANE);
    let is_named = node.settings.value(setting::API_ENDPOINT)?.is_some();
    let may_be_a_node = is_named || node.settings.is_on(setting::ENDPOINT_MAY_BE_A_NODE)?;
    let variable =
        node.fleet.plan.variable_for(if is_named { setting::API_ENDPOINT } else { setting::BALANCER_ADDRESS });
    let unbalanced = || {
        let message = msg!("{count} control planes and no load balancer: the cluster depends on the first", count);
        let remedy =
            msg!("# Put a TCP load balancer in front of the control planes, and name it in {variable}", variable);
        Finding::risk(Cause::BalancerAbsent, message, remedy)
    };
    let (target, provider) = match node.plan.endpoint()? {
        Endpoint::Malformed { text, why } => {
            let message = msg!("the API endpoint \"{text}\" is malformed: {why}", text, why);
            let remedy = msg!("# Correct {variable} in the inventory", variable);
            return Ok(Finding::fail(Cause::EndpointMalformed, message, remedy).about(text));
        }
        Endpoint::Direct if node.plan.uses_local_balancer()? => {
            return Ok(Finding::pass(msg!("the installer gives each worker a loopback balancer")));
        }
        Endpoint::Direct if count > 1 && is_control_plane => return Ok(unbalanced()),
        Endpoint::Direct => return Ok(Finding::pass(msg!("the node goes straight to a control plane"))),
        Endpoint::Balanced { target, provider } => (target, provider),
    };
    if is_control_plane && node.plan.api_port()? == target.port {
        let balancing = Balancing::of(node.fleet);
        let mut planes = balancing.control_planes.iter();
        let is_own_address = planes.any(|plane| plane.index == node.index && plane.is_known_as(&target.host));
        let hosts_balancer =
            balancing.route_on(node.index).is_some() || (node.plan.has(role::BALANCER) && !target.is_loopback());
        let binds_apart = node
            .settings
            .get(setting::API_BIND_ADDRESS)?
            .is_some_and(|own| !["0.0.0.0", "::", &target.host].contains(&own.as_str()));
        let installer_keeps_them_apart = provider != Provider::User && target.is_loopback();
        if (hosts_balancer && !binds_apart && !installer_keeps_them_apart)
            || (is_own_address && count > 1 && !may_be_a_node)
        {
            return Ok(collision(&target, variable));
        } else if is_own_address && count > 1 {
            return Ok(unbalanced());
        }
        ensure_a_collision_would_show(node, &target)?;
        if haproxy::is_withheld_for_port(node.readings, target.port) && is_listening(node, &target)? {
            let message =
                msg!("port {port} is in use, perhaps by HAProxy, whose configuration was not read", port = target.port);
            return Ok(Finding::unverified(Cause::HaproxyConfigUnread, message).explained_by([Id::PortFree]));
        }
    }
    Ok(Finding::pass(match provider {
        Provider::User => msg!("the endpoint is {target}", target),
        Provider::Installer | Provider::VirtualAddress => {
            msg!("the endpoint is {target}, which the installer provides", target)
        }
    }))
}

/// The node's addresses, its name and its HAProxy's configuration, any of which could show one, were read.
fn ensure_a_collision_would_show(node: &Node, target: &HostPort) -> Fact<()> {
    Network::read(node.readings)?;
    if target.ip().is_none() {
        os::hostname(node.readings)?;
    }
    haproxy::ensure_config_was_read(node.readings, target.port)
}

fn collision(target: &HostPort, variable: &str) -> Finding {
    let message = msg!(
        "the endpoint {target} collides with the API port: a balancer and the API server would both need {port} on this node",
        target,
        port = target.port
    );
    let remedy = msg!(
        "# Move the balancer to another port, such as 8443, or another machine, and change {variable} to match",
        variable
    );
    Finding::fail(Cause::EndpointCollides, message, remedy).about(target)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status;
    use crate::plan::NodePlan;
    use crate::results::Verdict;

    fn first_of(count: usize, settings: &Value) -> Fact<Verdict> {
        let node = |n| {
            (
                NodePlan::sample(&format!("m{n}"), &["control-plane"], settings.clone()),
                Readings::as_root().with_network(&format!("10.0.0.{n}")).with("processes", 0, "1 0 S systemd\n"),
            )
        };
        judge_in(&CHECK, &snapshot((1..=count).map(node).collect()), 0)
    }

    #[test]
    fn a_balancer_needs_its_own_port_only_beside_an_api_server() {
        expect(first_of(3, &json!({"balancer_address": "10.0.0.1"})), Status::Fail, "collides");
        expect(
            first_of(3, &json!({"balancer_address": "10.0.0.1", "balancer_port": 8443})),
            Status::Pass,
            "10.0.0.1:8443",
        );
        expect(first_of(1, &json!({"balancer_address": "10.0.0.1"})), Status::Pass, "10.0.0.1:6443");
    }

    #[test]
    fn an_unread_haproxy_beside_an_api_server_is_no_pass() {
        let node = NodePlan::sample("m1", &["control-plane"], json!({"balancer_address": "10.0.0.9"}));
        let readings = Readings::as_root().with_network("10.0.0.1").with("processes", 0, "1 0 S init\n5 1 S haproxy\n");
        assert!(judge_in(&CHECK, &snapshot(vec![(node, readings)]), 0).is_err());
    }

    #[test]
    fn a_withheld_configuration_matters_when_the_api_port_is_in_use() {
        let with = |sockets: &str| {
            let node = NodePlan::sample("m1", &["control-plane"], json!({"balancer_address": "10.0.0.9"}));
            let readings = Readings::as_root()
                .with_network("10.0.0.1")
                .with("processes", 0, "1 0 S init\n5 1 S haproxy\n")
                .with("haproxy-config:5", 13, "")
                .with("sockets", 0, sockets);
            judge_in(&CHECK, &snapshot(vec![(node, readings)]), 0)
        };
        expect(with("tcp 00000000:192B 77\n"), Status::Warn, "was not read");
        expect(with("tcp 00000000:0050 77\n"), Status::Pass, "10.0.0.9:6443");
    }

    #[test]
    fn several_control_planes_want_a_balancer() {
        expect(first_of(3, &json!({"local_balancer": false})), Status::Warn, "no load balancer");
        expect(first_of(3, &json!({"api_endpoint": "m1"})), Status::Warn, "no load balancer");
        expect(first_of(3, &json!({})), Status::Pass, "loopback");
        expect(first_of(1, &json!({"api_endpoint": "lb:http"})), Status::Fail, "malformed");
    }
}
