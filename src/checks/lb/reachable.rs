//! `lb.reachable`

use super::balancing::{Balancing, balanced, is_listening};
use super::health_check;
use super::name;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::haproxy;
use crate::facts::identity::names;
use crate::facts::system::processes;
use crate::model::Grade;
use crate::model::{Fact, Finding, Findings, Id, Message, Missing, causes, msg};
use crate::plan::endpoint::{HostPort, Provider};
use crate::plan::{role, setting};
use crate::rehearsal;
use crate::rehearsal::balancers::ControlPlane;
use crate::rehearsal::record::{EndpointOutcome, Outcome};

causes!(
    EndpointNotListening,
    /// By a firewall, or for lack of a route.
    EndpointBlocked,
    EndpointUnresolved,
    EndpointNotYetResolved,
    EndpointWithoutTlsPassthrough,
    EndpointWithoutBackend,
    EndpointTurnsNodeAway,
    EndpointWithoutStandIn,
    HealthCheckWantsCertificate,
    HealthCheckSlow,
);

pub const CHECK: Check = Check {
    id: Id::LbReachable,
    title: "The node gets an answer through the API endpoint",
    doc: "\
## What it checks
No API server runs before the install, so gapcheck opens a short-lived test listener on each control plane's API port.
The node then connects to the API endpoint with TLS, as its kubelet will, until one of them answers or
`--rehearsal-timeout` passes. A running API server's answer counts too. Fails when the connection is refused, times out,
is accepted and closed, or ends at something that does not pass TLS through. Skipped when the installer deploys the
balancer and nothing listens there yet. Where the inventory gives the balancer a name too
(`apiserver_loadbalancer_domain_name`), the TLS greeting carries it, and it must resolve unless the installer writes it
into `/etc/hosts`.

## Why it matters
HAProxy accepts connections even when it has no backend, so a port test proves nothing. The kubelet then logs `EOF`
until the installer gives up waiting for the control plane.

## How to fix
See `lb.config` on the balancer first. It must run, listen on the endpoint's port in `mode tcp`, and be able to reach
every control plane's API port. Under SELinux, `setsebool -P haproxy_connect_any 1`.",
    roles: role::KUBELETS,
    needs: &[
        Need::Rehearsal(rehearsal::Part::Endpoints),
        Need::Fact(&haproxy::PROBE),
        Need::Fact(&names::BALANCER_PROBE),
    ],
    causes: &[health_check::Cause::CODES, Cause::CODES, name::Cause::CODES],
    judge: Judge::Node(&judge),
};

fn judge(node: &Node) -> Findings {
    let mut found = Findings::from(dial(node));
    found.add(name::judge(node));
    found
}

fn dial(node: &Node) -> Fact<Finding> {
    let Some((target, provider)) = balanced(node.plan)? else {
        return Ok(Finding::not_applicable(msg!("the node uses no load balancer")));
    };
    let not_yet =
        || Finding::not_applicable(msg!("the installer provides {target}, and no balancer listens there yet", target));
    if provider != Provider::User && target.is_loopback() && !runs_a_local_balancer(node, &target)? {
        return Ok(not_yet());
    }
    node.took_part_in_rehearsal()?;
    let dial = match node.fleet.snapshot.rehearsal.endpoint_dials.get(&node.index) {
        Some(dial) => dial,
        None if provider == Provider::User => {
            return Err(Missing::new(msg!("no connection to the endpoint was tried")));
        }
        None => return Ok(not_yet()),
    };
    if !dial.answers.is_empty() {
        // In doubt a test listener admits any health check, and only lb.config knows what a balancer's own asks for.
        let unread = |&plane: &usize| node.fleet.plan.nodes[plane].settings.get(setting::API_ADMITS_ANONYMOUS).err();
        if let Some(unread) = dial.answers.iter().find_map(unread)
            && Balancing::of(node.fleet).routes_to(&target, node.index).is_empty()
        {
            return Err(unread);
        }
        let names = Message::some_of(dial.answers.iter().map(|&index| node.fleet.name(index)), 5);
        let found = Finding::pass(msg!("{target} leads to a control plane", target));
        return Ok(found.evidence([msg!("answered by {names}", names)]));
    }
    let found = match dial
        .other
        .as_ref()
        .ok_or_else(|| Missing::new(msg!("the test connection to the endpoint gave no result")))?
    {
        EndpointOutcome::ApiServer => return Ok(Finding::pass(msg!("an API server answers at {target}", target))),
        EndpointOutcome::Untried(why) => {
            return Err(Missing::new(msg!("a connection to the endpoint could not be tried: {why}", why)));
        }
        EndpointOutcome::NoConnection(_) if provider != Provider::User => return Ok(not_yet()),
        EndpointOutcome::NoConnection(outcome) => no_connection(node, &target, outcome)?,
        EndpointOutcome::Stranger(what) => Finding::fail(
            Cause::EndpointWithoutTlsPassthrough,
            msg!("{target} does not pass TLS through to an API server: {how}", target, how = stranger(what)),
            msg!(
                "# The balancer must forward plain TCP: in HAProxy, \"mode tcp\", and no \"ssl\" on bind or server lines"
            ),
        ),
        EndpointOutcome::Closed => no_backend(
            node,
            &target,
            msg!("the API endpoint {target} accepts the connection and closes it (the kubelet would read EOF)", target),
        ),
        EndpointOutcome::Silent => no_backend(
            node,
            &target,
            msg!("the API endpoint {target} accepts the connection and never answers", target),
        ),
    };
    let is_of_health_check = found.code.is_some_and(|code| health_check::Cause::CODES.contains(&code.0));
    Ok(if is_of_health_check { found } else { found.about(target) })
}

/// The listener's words, which are saved in English.
fn stranger(what: &str) -> Message {
    match what {
        "does not speak TLS" => msg!("it does not speak TLS"),
        "ends TLS itself" => msg!("it ends TLS itself"),
        _ => msg!("it answers {reply}", reply = what.trim_start_matches("answers ")),
    }
}

/// Another program on the port is `port.free`'s finding.
fn runs_a_local_balancer(node: &Node, target: &HostPort) -> Fact<bool> {
    let is_a_balancer = |process: &processes::Process| matches!(process.name, "haproxy" | "nginx" | "kube-lb");
    Ok(is_listening(node, target)? && processes::with_contained(node.readings)?.iter().any(is_a_balancer))
}

fn no_connection(node: &Node, target: &HostPort, outcome: &Outcome) -> Fact<Finding> {
    let record = &node.fleet.snapshot.rehearsal;
    let balancing = Balancing::of(node.fleet);
    let is_an_api_port = balancing
        .control_planes
        .iter()
        .any(|plane| plane.serves(target, node.index) && !record.api_stand_ins.contains(&plane.index));
    let HostPort { host, port } = target;
    let unblock = msg!(
        "# Check that the address is up, and allow {port}/tcp to it in the balancer's firewall and on the way",
        port
    );
    Ok(match outcome {
        Outcome::Refused if is_an_api_port => Finding::unverified(
            Cause::EndpointWithoutStandIn,
            msg!("{target} is a control plane's own port, where gapcheck opened no test listener", target),
        ),
        Outcome::Refused if balancing.some_connect && !target.is_loopback() => Finding::fail(
            Cause::EndpointBlocked,
            msg!("the connection to the API endpoint {target} is refused, though other nodes connect", target),
            msg!("# Allow {port}/tcp from this node to {host}, in its own firewall and the balancer's", port, host),
        ),
        Outcome::Refused => Finding::fail(
            Cause::EndpointNotListening,
            msg!("the connection to the API endpoint {target} is refused: no balancer listens there", target),
            msg!("# On {host}: start the balancer, and check the port that it binds", host),
        ),
        Outcome::Unresolved if node.settings.is_on(setting::WRITES_HOSTS_FILE)? => Finding::unverified(
            Cause::EndpointNotYetResolved,
            msg!("{host} will resolve only once the installer has written /etc/hosts", host),
        ),
        Outcome::Unresolved => Finding::fail(
            Cause::EndpointUnresolved,
            msg!("the API endpoint's name {host} does not resolve", host),
            msg!("# Add it to DNS, or to /etc/hosts on every node: ADDRESS {host}", host),
        ),
        Outcome::Rejected(why) => Finding::fail(
            Cause::EndpointBlocked,
            msg!("the connection to the API endpoint {target} is rejected: {why}", target, why),
            unblock,
        ),
        _ => Finding::fail(
            Cause::EndpointBlocked,
            msg!("the connection to the API endpoint {target} timed out", target),
            unblock,
        ),
    })
}

/// A balancer without a backend is at fault only when it had one to find, and time to find it.
fn no_backend(node: &Node, target: &HostPort, symptom: Message) -> Finding {
    let (fleet, record) = (node.fleet, &node.fleet.snapshot.rehearsal);
    let balancing = Balancing::of(fleet);
    let serves_the_api = |index| {
        fleet.node(index).is_some_and(|plane| {
            processes::named(plane.readings, &["kube-apiserver"]).is_ok_and(|found| !found.is_empty())
        })
    };
    if record.api_stand_ins.is_empty() && !balancing.control_planes.iter().any(|plane| serves_the_api(plane.index)) {
        let why = match &record.live_cluster {
            _ if !record.listeners_allowed => msg!("--no-rehearsal was given"),
            Some(sign) => Message::verbatim(sign),
            None => msg!("no control plane took part in the connection test"),
        };
        let message =
            msg!("{target} accepts connections, but gapcheck opened no test listener behind it: {why}", target, why);
        return Finding::unverified(Cause::EndpointWithoutStandIn, message);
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
        let message =
            msg!("{target} may have sent this node to a control plane where gapcheck opened no test listener", target);
        return Finding::unverified(Cause::EndpointWithoutStandIn, message);
    }
    let mut refusals = routes.iter().flat_map(|route| health_check::faults(fleet, route, ""));
    if let Some(code) = refusals.find(|fault| fault.grade == Grade::Fail).and_then(|fault| fault.code) {
        let message =
            msg!("{target} cannot be tried until the balancer's health check is corrected; see lb.config", target);
        return Finding::unverified(code, message);
    }
    if servers().any(|(_, server)| server.authority().is_some()) {
        let message =
            msg!("HAProxy's health checks want the cluster's own certificate, which gapcheck's test listener lacks");
        return Finding::unverified(Cause::HealthCheckWantsCertificate, message);
    }
    if let Some(seconds) = servers()
        .map(|(_, server)| server.seconds_to_rise())
        .min()
        .filter(|seconds| seconds + 2 > record.timeout_seconds)
    {
        let message = msg!(
            "HAProxy's health checks need up to {seconds} s to find a backend, longer than the connection test lasted",
            seconds
        );
        let remedy = msg!("# Run gapcheck with --rehearsal-timeout {seconds}", seconds = seconds + 10);
        return Finding::unverified(Cause::HealthCheckSlow, message).remedy(remedy);
    }
    let (cause, message) = match !target.is_loopback() && !balancing.answered.is_empty() {
        true => (
            Cause::EndpointTurnsNodeAway,
            msg!("{symptom}: the balancer serves other nodes, and turns this one away", symptom),
        ),
        false => (Cause::EndpointWithoutBackend, msg!("{symptom}: the balancer reaches no control plane", symptom)),
    };
    let remedy = msg!(
        "# On the balancer: check the backends' addresses and ports, and its firewall\n\
         # Under SELinux: setsebool -P haproxy_connect_any 1\n\
         # If its health checks are slow, run gapcheck with a longer --rehearsal-timeout"
    );
    Finding::fail(cause, message, remedy)
}
