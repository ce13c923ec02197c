use std::net::IpAddr;

use crate::checks::{Check, Judge, Need, Node};
use crate::facts::resolver;
use crate::facts::resolver::{RESOLV_CONF, Reply, Resolver};
use crate::model::{Fact, Id};
use crate::plan::setting;
use crate::verdict::Verdict;

pub const CHECK: Check = Check {
    id: Id::NetDns,
    title: "The name servers answer",
    doc: "\
## What it checks
Sends one query to each server of `/etc/resolv.conf`, or to those behind systemd-resolved, and waits 0.4 s. Any reply
counts, even a refusal. Warns when there is no server, when one does not reply, or when the only ones are on the
loopback. Under the `kubespray` profile it fails where kubespray's assert would: no server, and no
`upstream_dns_servers`.

## Why it matters
A cluster can do without outside names. But a silent server adds seconds to every lookup, sudo's included, CoreDNS exits
when it has no server to forward to, and it detects a loop when that server is the loopback.

## How to fix
Name a server of the site, and remove those that the air gap cuts off.",
    needs: &[Need::Fact(&resolver::PROBE)],
    judge: Judge::Node(&judge),
    ..Check::BASE
};

const ADD_ONE: &str = "\
# Name a server of the site in /etc/resolv.conf, or in NetworkManager or netplan if one of them writes that file.
# With kubespray you can set upstream_dns_servers instead.";

fn judge(node: &Node) -> Fact<Verdict> {
    let Resolver { servers, is_configured, .. } = Resolver::read(node.readings)?;
    if servers.is_empty() {
        let grade = if !is_configured && node.settings.is_on(setting::NEEDS_NAME_SERVER)? {
            Verdict::fail
        } else {
            Verdict::risk
        };
        let whose = if is_configured { "systemd-resolved" } else { RESOLV_CONF };
        return Ok(grade(format!("{whose} has no name server"), ADD_ONE));
    }
    let that = |wanted| {
        let chosen = servers.iter().filter(|(_, reply)| *reply == wanted).map(|(server, _)| *server);
        Some(chosen.collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
    };
    let replace = format!("# Replace it in {RESOLV_CONF}, or in what writes that file, with a server of the site.");
    let mut found = Vec::new();
    if let Some(silent) = that(Reply::Silent) {
        found.push(Verdict::risk(format!("the name server {silent} does not answer, so lookups will stall"), &replace));
    }
    if let Some(refusing) = that(Reply::Refused) {
        found.push(Verdict::risk(format!("the name server {refusing} cannot be reached, or does not run"), &replace));
    }
    let is_local = |(server, _): &(&str, Reply)| server.parse().is_ok_and(|address: IpAddr| address.is_loopback());
    match (that(Reply::Answered), that(Reply::NotAsked)) {
        (Some(local), _) if servers.iter().all(is_local) => found.push(Verdict::risk(
            format!("the only name server is {local}, which inside a pod is the pod itself"),
            "# Point the kubelet's resolvConf at a file that names a server outside the node.",
        )),
        (Some(answering), _) => found.push(Verdict::pass(format!("{answering} answered"))),
        (None, Some(unasked)) => found.push(Verdict::unverified(format!("could not send a query to {unasked}"))),
        (None, None) => {}
    }
    Ok(Verdict::combine(found).unwrap_or_else(|| Verdict::unverified("no name server was asked")))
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
}
