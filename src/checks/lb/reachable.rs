use super::{Balancing, balanced, is_listening};
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::system::processes;
use crate::model::{Fact, Id, Missing};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::{role, setting};
use crate::rehearsal;
use crate::rehearsal::balancers::ControlPlane;
use crate::rehearsal::record::{EndpointOutcome, Outcome};
use crate::util::humanize::some_of;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::LbReachable,
    title: "The node gets an answer through the API endpoint",
    doc: "\
## What it checks
While stand-ins listen on the control planes, the node dials the API endpoint with TLS, as its kubelet will, until one
of them answers or `--rehearsal-timeout` passes. A running API server's answer counts too. Fails when the connection is
refused, times out, is accepted and closed, or ends at something that does not pass TLS through. Skipped when the
installer deploys the balancer and nothing listens there yet.

## Why it matters
HAProxy accepts connections even when it has no backend, so a port test proves nothing. The kubelet then logs `EOF`
until the installer gives up waiting for the control plane.

## How to fix
See `lb.config` on the balancer first. It must run, listen on the endpoint's port in `mode tcp`, and be able to reach
every control plane's API port. Under SELinux, `setsebool -P haproxy_connect_any 1`.",
    roles: role::KUBELETS,
    needs: &[Need::Rehearsal(rehearsal::Part::Endpoints), Need::Fact(&super::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

pub(super) fn judge(node: &Node) -> Fact<Verdict> {
    let Some((target, provider)) = balanced(node.plan)? else {
        return Ok(Verdict::not_applicable("the node uses no load balancer"));
    };
    let not_yet =
        || Verdict::not_applicable(format!("the installer provides {target}, and no balancer listens there yet"));
    if provider != Provider::User && target.is_loopback() && !runs_a_local_balancer(node, &target)? {
        return Ok(not_yet());
    }
    node.took_part_in_rehearsal()?;
    let record = &node.fleet.snapshot.rehearsal;
    let Some(dial) = record.endpoint_dials.get(&node.index) else {
        return if provider == Provider::User {
            Err(Missing::because("the endpoint was not dialled"))
        } else {
            Ok(not_yet())
        };
    };
    if !dial.answers.is_empty() {
        let answerers = some_of(dial.answers.iter().map(|&index| node.fleet.name(index)), 5);
        return Ok(
            Verdict::pass(format!("{target} leads to a control plane")).evidence([format!("answered by {answerers}")])
        );
    }
    match dial.other.as_ref().ok_or_else(|| Missing::because("the dial to the endpoint has no outcome"))? {
        EndpointOutcome::ApiServer => Ok(Verdict::pass(format!("an API server answers at {target}"))),
        EndpointOutcome::Untried(why) => Err(Missing::because(format!("the endpoint could not be dialled: {why}"))),
        EndpointOutcome::NoConnection(_) if provider != Provider::User => Ok(not_yet()),
        EndpointOutcome::NoConnection(outcome) => no_connection(node, &target, outcome),
        EndpointOutcome::Stranger(what) => Ok(Verdict::fail(
            format!("{target} does not pass TLS through to an API server: it {what}"),
            "# The balancer must forward plain TCP: in HAProxy, \"mode tcp\", and no \"ssl\" on bind or server lines",
        )),
        EndpointOutcome::Closed => {
            Ok(no_backend(node, &target, "accepts the connection and closes it (the kubelet would read EOF)"))
        }
        EndpointOutcome::Silent => Ok(no_backend(node, &target, "accepts the connection and never answers")),
    }
}

/// Another program on the port is `port.free`'s finding.
fn runs_a_local_balancer(node: &Node, target: &HostPort) -> Fact<bool> {
    let is_a_balancer = |process: &processes::Process| matches!(process.name, "haproxy" | "nginx" | "kube-lb");
    Ok(is_listening(node, target)? && processes::with_contained(node.readings)?.iter().any(is_a_balancer))
}

fn no_connection(node: &Node, target: &HostPort, outcome: &Outcome) -> Fact<Verdict> {
    let record = &node.fleet.snapshot.rehearsal;
    let balancing = Balancing::of(node.fleet);
    let is_an_api_port = balancing
        .control_planes
        .iter()
        .any(|plane| plane.serves(target, node.index) && !record.api_stand_ins.contains(&plane.index));
    let unblock = format!(
        "# Check that the address is up, and allow {}/tcp to it in the balancer's firewall and on the way",
        target.port
    );
    Ok(match outcome {
        Outcome::Refused if is_an_api_port => {
            Verdict::unverified(format!("{target} is a control plane's own port, on which no stand-in listened"))
        }
        Outcome::Refused if balancing.some_connect && !target.is_loopback() => Verdict::fail(
            format!("the connection to the API endpoint {target} is refused, though other nodes connect"),
            format!(
                "# Allow {}/tcp from this node to {}, in its own firewall and the balancer's",
                target.port, target.host
            ),
        ),
        Outcome::Refused => Verdict::fail(
            format!("the connection to the API endpoint {target} is refused: no balancer listens there"),
            format!("# On {}: start the balancer, and check the port that it binds", target.host),
        ),
        Outcome::Unresolved if node.settings.is_on(setting::WRITES_HOSTS_FILE)? => {
            Verdict::unverified(format!("{} will resolve only once the installer has written /etc/hosts", target.host))
        }
        Outcome::Unresolved => Verdict::fail(
            format!("the API endpoint's name {} does not resolve", target.host),
            format!("# Add it to DNS, or to /etc/hosts on every node: ADDRESS {}", target.host),
        ),
        Outcome::Rejected(why) => {
            Verdict::fail(format!("the connection to the API endpoint {target} is rejected: {why}"), unblock)
        }
        _ => Verdict::fail(format!("the connection to the API endpoint {target} timed out"), unblock),
    })
}

/// A balancer without a backend is at fault only when it had one to find, and time to find it.
fn no_backend(node: &Node, target: &HostPort, symptom: &str) -> Verdict {
    let (fleet, record) = (node.fleet, &node.fleet.snapshot.rehearsal);
    let balancing = Balancing::of(fleet);
    let serves_the_api = |index| {
        fleet.node(index).is_some_and(|plane| {
            processes::named(plane.readings, &["kube-apiserver"]).is_ok_and(|found| !found.is_empty())
        })
    };
    if record.api_stand_ins.is_empty() && !balancing.control_planes.iter().any(|plane| serves_the_api(plane.index)) {
        let why = match &record.live_cluster {
            _ if !record.listeners_allowed => "--no-rehearsal was given".to_owned(),
            Some(sign) => sign.clone(),
            None => "no control plane took part".to_owned(),
        };
        return Verdict::unverified(format!("{target} accepts connections, but no stand-in listened behind it: {why}"));
    }
    let routes = balancing.routes_to(target, node.index);
    let planes = &balancing.control_planes;
    let servers = || {
        routes.iter().flat_map(|route| planes.iter().filter_map(|plane| Some((plane, route.working_server(plane)?))))
    };
    let is_vacant = |plane: &ControlPlane| !record.api_stand_ins.contains(&plane.index) && !serves_the_api(plane.index);
    let works_for_others = routes.is_empty() && !target.is_loopback() && !balancing.answered.is_empty();
    if servers().any(|(plane, server)| is_vacant(plane) && !server.checked)
        || (works_for_others && planes.iter().any(is_vacant))
    {
        return Verdict::unverified(format!(
            "{target} may have sent this node to a control plane on which no stand-in listened"
        ));
    }
    if servers().any(|(_, server)| server.verifies) {
        return Verdict::unverified(
            "HAProxy's health checks want the cluster's own certificate, which no stand-in can have",
        );
    }
    if let Some(seconds) = servers()
        .map(|(_, server)| server.seconds_to_rise())
        .min()
        .filter(|seconds| seconds + 2 > record.timeout_seconds)
    {
        let message = format!(
            "HAProxy's health checks need up to {seconds} s to find a backend, longer than the rehearsal lasted"
        );
        return Verdict::unverified(message)
            .remedy(format!("# Run gapcheck with --rehearsal-timeout {}", seconds + 10));
    }
    let cause = match !target.is_loopback() && !balancing.answered.is_empty() {
        true => "the balancer serves other nodes, and turns this one away",
        false => "the balancer reaches no control plane",
    };
    Verdict::fail(
        format!("the API endpoint {target} {symptom}: {cause}"),
        "# On the balancer: check the backends' addresses and ports, and its firewall\n\
         # Under SELinux: setsebool -P haproxy_connect_any 1\n\
         # If its health checks are slow, run gapcheck with a longer --rehearsal-timeout",
    )
}
