use super::Balancing;
use crate::checks::{Check, Judge, Need, Node};
use crate::model::{Fact, Id};
use crate::plan::endpoint::{Endpoint, HostPort, Provider};
use crate::plan::{role, setting};
use crate::verdict::Verdict;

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
    needs: &[Need::Fact(&super::PROBE)],
    causes: &[],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Fact<Verdict> {
    let planes = Balancing::of(node.fleet);
    let (count, is_control_plane) = (planes.control_planes.len(), node.plan.has(role::CONTROL_PLANE));
    let is_named = node.settings.value(setting::API_ENDPOINT)?.is_some();
    let variable =
        node.fleet.plan.variable_for(if is_named { setting::API_ENDPOINT } else { setting::BALANCER_ADDRESS });
    let unbalanced = || {
        let message = format!("{count} control planes and no load balancer: the cluster depends on the first");
        Verdict::risk(
            message,
            format!("# Put a TCP load balancer in front of the control planes, and name it in {variable}"),
        )
    };
    let (target, provider) = match node.plan.endpoint()? {
        Endpoint::Malformed { text, why } => {
            return Ok(Verdict::fail(
                format!("the API endpoint \"{text}\" is malformed: {why}"),
                format!("# Correct {variable} in the inventory"),
            ));
        }
        Endpoint::Direct if node.plan.uses_local_balancer()? => {
            return Ok(Verdict::pass("the installer gives each worker a loopback balancer"));
        }
        Endpoint::Direct if count > 1 && is_control_plane => return Ok(unbalanced()),
        Endpoint::Direct => return Ok(Verdict::pass("the node goes straight to a control plane")),
        Endpoint::Balanced { target, provider } => (target, provider),
    };
    if let Some(plane) =
        planes.control_planes.iter().find(|plane| plane.index == node.index && plane.api_port == Some(target.port))
    {
        let is_own_address = plane.is_known_as(&target.host);
        let hosts_balancer =
            planes.route_on(node.index).is_some() || (node.plan.has(role::BALANCER) && !target.is_loopback());
        let binds_apart = node
            .settings
            .get(setting::API_BIND_ADDRESS)?
            .is_some_and(|own| !["0.0.0.0", "::", &target.host].contains(&own.as_str()));
        let installer_keeps_them_apart = provider != Provider::User && target.is_loopback();
        if (hosts_balancer && !binds_apart && !installer_keeps_them_apart) || (is_own_address && count > 1 && !is_named)
        {
            return Ok(collision(&target, variable));
        } else if is_own_address && count > 1 {
            return Ok(unbalanced());
        }
    }
    Ok(Verdict::pass(match provider {
        Provider::User => format!("the endpoint is {target}"),
        Provider::Installer | Provider::VirtualAddress => {
            format!("the endpoint is {target}, which the installer provides")
        }
    }))
}

fn collision(target: &HostPort, variable: &str) -> Verdict {
    Verdict::fail(
        format!(
            "the endpoint {target} collides with the API port: a balancer and the API server would both need {} on this node",
            target.port
        ),
        format!(
            "# Move the balancer to another port, such as 8443, or another machine, and change {variable} to match"
        ),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::checks::testing::{expect, judge_in, snapshot};
    use crate::facts::Readings;
    use crate::model::Status;
    use crate::plan::NodePlan;

    fn first_of(count: usize, settings: &Value) -> Fact<Verdict> {
        let node = |n| {
            (
                NodePlan::sample(&format!("m{n}"), &["control-plane"], settings.clone()),
                Readings::as_root().with_network(&format!("10.0.0.{n}")),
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
    fn several_control_planes_want_a_balancer() {
        expect(first_of(3, &json!({"local_balancer": false})), Status::Warn, "no load balancer");
        expect(first_of(3, &json!({"api_endpoint": "m1"})), Status::Warn, "no load balancer");
        expect(first_of(3, &json!({})), Status::Pass, "loopback");
        expect(first_of(1, &json!({"api_endpoint": "lb:http"})), Status::Fail, "malformed");
    }
}
