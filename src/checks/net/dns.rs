use std::net::IpAddr;

use super::search;
use crate::checks::{Check, Judge, Need, Node};
use crate::facts::resolver::{self, RESOLV_CONF, Reply, Resolver};
use crate::model::{Fact, Finding, Findings, Id, causes, msg};
use crate::plan::setting;

causes!(NameServerMissing, NameServerSilent, NameServerUnreachable, NameServerOnLoopback, NameServerNotAsked);

pub const CHECK: Check = Check {
    id: Id::NetDns,
    title: "The name servers answer",
    doc: "\
## What it checks
Sends one query to each server of `/etc/resolv.conf`, or to those behind systemd-resolved, and waits 0.4 s. Any reply
counts, even a refusal. Warns when there is no server, when one does not reply, or when the only ones are on the
loopback. Under the `kubespray` profile it fails where kubespray's assert would: no server, and no
`upstream_dns_servers`.

Pods inherit that file, so it fails when there is none, or only a dangling link.
It warns when one of the first six search domains answers for a name that cannot exist, and
when there are more domains or servers than the kubelet keeps. Too many fail with kubespray's `docker_dns`.

## Why it matters
A cluster can do without outside names. But a silent server adds seconds to every lookup, sudo's included, CoreDNS exits
when it has no server to forward to, and it detects a loop when that server is the loopback. Pods try the search domains
first, so a wildcard record there captures outside names and even the cluster's own.

## How to fix
Name a server of the site, and remove those that the air gap cuts off.",
    needs: &[Need::Fact(&resolver::search::PROBE)],
    causes: &[Cause::CODES, search::Cause::CODES],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

fn judge(node: &Node) -> Fact<Findings> {
    let resolver = Resolver::read(node.readings)?;
    let of_pods = node.plan.runs_kubelet().then(|| node.readings.since(1, || search::judge(node, &resolver)));
    let mut found = Findings::from(of_pods);
    if found.iter().all(|finding| finding.code != Some(search::Cause::ResolvConfMissing.into())) {
        found.add(servers(node, &resolver));
    }
    Ok(found)
}

fn servers(node: &Node, Resolver { servers, is_configured, .. }: &Resolver) -> Fact<Findings> {
    if servers.is_empty() {
        return Ok(no_server(node, *is_configured)?.into());
    }
    let mut found: Findings = servers.iter().map(|&(server, reply)| dead_server(server, reply)).collect();
    let that = |wanted| {
        let chosen = servers.iter().filter(|(_, reply)| *reply == wanted).map(|(server, _)| *server);
        Some(chosen.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
    };
    let is_local = |(server, _): &(&str, Reply)| server.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    match (that(Reply::Answered), that(Reply::NotAsked)) {
        (Some(local), _) if servers.iter().all(is_local) => found.add(Finding::risk(
            Cause::NameServerOnLoopback,
            msg!("the only name server is {local}, which inside a pod is the pod itself", local),
            msg!("# Point the kubelet's resolvConf at a file that names a server outside the node."),
        )),
        (Some(servers), _) => found.add(Finding::pass(msg!("{servers} answered", servers))),
        (None, Some(servers)) => {
            let message = msg!("could not send a query to {servers}", servers);
            found.add(Finding::unverified(Cause::NameServerNotAsked, message).about(servers));
        }
        (None, None) => {}
    }
    Ok(found)
}

fn no_server(node: &Node, is_configured: bool) -> Fact<Finding> {
    let resolver = if is_configured { "systemd-resolved" } else { RESOLV_CONF };
    let remedy = msg!(
        "# Name a server of the site in /etc/resolv.conf, or in NetworkManager or netplan if one of them writes that file.\n\
         # With kubespray you can set {variable} instead.",
        variable = node.fleet.plan.variable_for(setting::UPSTREAM_DNS_SERVERS)
    );
    let finding = Finding::fail(Cause::NameServerMissing, msg!("{resolver} has no name server", resolver), remedy);
    Ok(finding.about(resolver).fails_only_if(!is_configured && node.settings.is_on(setting::NEEDS_NAME_SERVER)?))
}

fn dead_server(server: &str, reply: Reply) -> Option<Finding> {
    let (cause, message) = match reply {
        Reply::Silent => {
            (Cause::NameServerSilent, msg!("the name server {server} does not answer, so lookups will stall", server))
        }
        Reply::Refused => {
            (Cause::NameServerUnreachable, msg!("the name server {server} cannot be reached, or does not run", server))
        }
        Reply::Answered | Reply::NotAsked => return None,
    };
    let remedy = msg!("# Replace it in /etc/resolv.conf, or in what writes that file, with a server of the site.");
    Some(Finding::risk(cause, message, remedy).about(server))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::CHECK;
    use crate::checks::testing::{expect, judge};
    use crate::facts::Readings;
    use crate::model::Status::{Fail, Pass, Warn};

    #[test]
    fn a_missing_or_dead_server_only_warns() {
        for (conf, replies, status, words) in [
            ("nameserver 10.0.0.5\n", "10.0.0.53 142\n10.0.0.5 0\n", Pass, "10.0.0.5 answered"),
            ("nameserver 8.8.8.8\nnameserver 10.0.0.5\n", "10.0.0.5 0\n8.8.8.8 142\n", Warn, "8.8.8.8 does not answer"),
            ("nameserver 8.8.8.8\n", "8.8.8.8 1\n", Warn, "cannot be reached"),
            ("nameserver 127.0.0.1\n", "127.0.0.1 0\n", Warn, "the pod itself"),
            ("nameserver 10.0.0.5\n", "", Warn, "could not send"),
            ("#nameserver 10.0.0.5\nnameserver dns\n", "", Warn, "has no name server"),
        ] {
            expect(judge(&CHECK, json!({}), Readings::as_root().with_resolver("", conf, replies)), status, words);
        }
        let none = Readings::as_root().with_resolver("", "", "");
        expect(judge(&CHECK, json!({"needs_name_server": true}), none), Fail, "has no name server");
    }

    fn searching(conf: &str, code: i32, answer: &str) -> Readings {
        let conf = format!("nameserver 10.0.0.5\n{conf}");
        let readings = Readings::as_root().of_this_release().with_resolver("", &conf, "10.0.0.5 0\n");
        "abcd".chars().fold(readings, |all, name| all.with(&format!("resolve:no-such-host-7f3k.{name}."), code, answer))
    }

    #[test]
    fn a_search_domain_must_not_answer_for_every_name() {
        let wild = |conf| judge(&CHECK, json!({}), searching(conf, 0, "10.0.0.9 STREAM x\n"));
        expect(wild("search a.\n"), Warn, "domain a answers for every name, so pods' lookups will end at 10.0.0.9");
        expect(wild("search a\nsearch .\n"), Pass, "answered");
        expect(judge(&CHECK, json!({}), searching("search a\n", 2, "")), Pass, "answered");
    }

    #[test]
    fn the_room_for_search_domains_depends_on_who_copies_them() {
        let four = |settings| judge(&CHECK, settings, searching("search a b c d\n", 2, ""));
        expect(four(json!({})), Pass, "answered");
        expect(four(json!({"kubernetes_version": "1.25.0"})), Warn, "than the 3,");
        expect(four(json!({"docker_search_domains": "x,y,a"})), Pass, "answered");
        expect(four(json!({"docker_search_domains": "x,y,z"})), Fail, "than the 3,");
        let servers = searching(&"nameserver 10.0.0.5\n".repeat(3), 2, "");
        expect(judge(&CHECK, json!({}), servers), Warn, "names 4 name servers");
    }

    #[test]
    fn an_empty_file_will_do_and_an_absent_one_will_not() {
        let empty = || Readings::as_root().of_this_release().with_resolver("", "", "");
        expect(judge(&CHECK, json!({}), empty()), Warn, "has no name server");
        expect(judge(&CHECK, json!({}), empty().without_file("/etc/resolv.conf")), Fail, "does not exist");
    }
}
